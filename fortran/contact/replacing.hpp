// How a function takes the place of a routine of CONTACT's, and still finds the original.
//
// For relinking, the linker's --wrap sends the calls to it. For preloading, it has CONTACT's own
// name, and the originals are looked up in the library that has called.
#pragma once

#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>

// The Fortran compiler's name for a module's routine, as text.
#define SYMBOL(module, name) \
  FFTLIFT_MODULE_PREFIX #module FFTLIFT_MODULE_MIDDLE #name FFTLIFT_MODULE_SUFFIX

#define REPLACEMENT(module, name, ...)                                                \
  [[gnu::visibility("default")]] void name(__VA_ARGS__) __asm__(ENTRY(module, name)); \
  void name(__VA_ARGS__)

using Routine = void (*)();

// A LIST(REPLACED, OTHER) names routines by module and name. In a replacement, ORIGINALS(LIST) is
// the array of their addresses.
#if FFTLIFT_PRELOADED

#define ENTRY(module, name) SYMBOL(module, name)
#define DECLARE_ORIGINALS(LIST)
#define NAME_OF(module, name) SYMBOL(module, name),
#define ORIGINALS(LIST) look_up(__builtin_return_address(0), std::array{LIST(NAME_OF, NAME_OF)})

// A process may hold several copies of CONTACT's library, none of them in the global scope.
template <std::size_t Count>
std::array<Routine, Count> look_up(const void* caller,
                                   const std::array<const char*, Count>& names) {
  struct Known {
    const void* caller;
    std::array<Routine, Count> routines;
  };
  thread_local std::array<Known, 8> known{};
  thread_local std::size_t found = 0;
  for (const Known& each : known) {
    if (each.caller == caller) return each.routines;
  }
  Dl_info file{};
  void* const library =
      dladdr(caller, &file) != 0 ? dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  Known& entry = known[found++ % known.size()] = {caller, {}};
  for (std::size_t k = 0; k < Count; ++k) {
    if (library != nullptr) entry.routines[k] = reinterpret_cast<Routine>(dlsym(library, names[k]));
    if (entry.routines[k] != nullptr) continue;
    std::fprintf(stderr,
                 "fftlift: the preloaded adapter finds no %s in the CONTACT that has called it\n",
                 names[k]);
    std::abort();
  }
  dlclose(library);
  return entry.routines;
}

#else

#define ENTRY(module, name) "__wrap_" SYMBOL(module, name)
#define DECLARE_REPLACED(module, name) void own_##name() __asm__("__real_" SYMBOL(module, name));
#define DECLARE_OTHER(module, name) void own_##name() __asm__(SYMBOL(module, name));
#define DECLARE_ORIGINALS(LIST) LIST(DECLARE_REPLACED, DECLARE_OTHER)
#define ADDRESS_OF(module, name) &own_##name,
#define ORIGINALS(LIST) (std::array{LIST(ADDRESS_OF, ADDRESS_OF)})

#endif
