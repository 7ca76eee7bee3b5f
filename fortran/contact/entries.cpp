// The four routines of CONTACT whose place the adapter takes. Each passes its arguments on to
// adapter.f90, together with the addresses of the routines of CONTACT's that it may call.
//
// For relinking, the linker's --wrap sends the calls here. For preloading, these have CONTACT's own
// names, and the originals are looked up in the library that has called.
#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

// The Fortran compiler's name for a module's routine, as text.
#define SYMBOL(module, name) \
  FFTLIFT_MODULE_PREFIX #module FFTLIFT_MODULE_MIDDLE #name FFTLIFT_MODULE_SUFFIX

// In the order of the type `routines` in adapter.f90. The first three are replaced.
#define ROUTINES(REPLACED, OTHER)                                                     \
  REPLACED(m_scontc, contac)                                                          \
  REPLACED(m_solvpt, solvpt)                                                          \
  REPLACED(m_subsurf, subsur_calc) OTHER(m_scontc, panprc) OTHER(m_gridfunc, areas)   \
      OTHER(m_temperature, calc_temp) OTHER(m_soutpt, soutpt) OTHER(m_soutpt, writmt) \
          OTHER(m_subsurf, subsur_matfil) OTHER(m_subsurf, subsur_outfile)

using Routine = void (*)();
using Routines = std::array<Routine, 10>;

#if FFTLIFT_PRELOADED

#define ENTRY(module, name) SYMBOL(module, name)
#define NAME(module, name) SYMBOL(module, name),

// A process may hold several copies of CONTACT's library, none of them in the global scope.
static Routines routines_of(const void* caller) {
  struct Known {
    const void* caller;
    Routines routines;
  };
  thread_local std::array<Known, 8> known{};
  thread_local std::size_t found = 0;
  for (const Known& each : known) {
    if (each.caller == caller) return each.routines;
  }
  Dl_info file{};
  void* const library =
      dladdr(caller, &file) != 0 ? dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  Routines routines{};
  auto* next = routines.begin();
  for (const char* const name : {ROUTINES(NAME, NAME)}) {
    *next = library != nullptr ? reinterpret_cast<Routine>(dlsym(library, name)) : nullptr;
    if (*next++ != nullptr) continue;
    std::fprintf(stderr,
                 "fftlift: the preloaded adapter finds no %s in the CONTACT that has called it\n",
                 name);
    std::abort();
  }
  dlclose(library);
  known[found++ % known.size()] = {caller, routines};
  return routines;
}

#else

#define ENTRY(module, name) "__wrap_" SYMBOL(module, name)
#define DECLARE_REPLACED(module, name) void own_##name() __asm__("__real_" SYMBOL(module, name));
#define DECLARE_OTHER(module, name) void own_##name() __asm__(SYMBOL(module, name));
#define ADDRESS(module, name) own_##name,

ROUTINES(DECLARE_REPLACED, DECLARE_OTHER)

static Routines routines_of(const void* /*caller*/) { return {ROUTINES(ADDRESS, ADDRESS)}; }

// CONTACT reads members of new structures that it has not set, such as a patch's count of
// subsurface blocks. It is right only if they are 0, and any other library changes what a new block
// of memory holds. So its small blocks begin as zeros.
void* own_malloc(std::size_t bytes) __asm__("__real_malloc");
void* cleared_malloc(std::size_t bytes) __asm__("__wrap_malloc");
void* cleared_malloc(std::size_t bytes) {
  constexpr std::size_t most_bytes_of_a_structure = 1 << 16;
  void* const block = own_malloc(bytes);
  return block != nullptr && bytes <= most_bytes_of_a_structure ? std::memset(block, 0, bytes)
                                                                : block;
}

#endif

#define FFTLIFT_ENTRY(module, name, ...)                                              \
  extern "C" void fftlift_adapt_##name(const Routine* own, void* const* arguments);   \
  [[gnu::visibility("default")]] void name(__VA_ARGS__) __asm__(ENTRY(module, name)); \
  void name(__VA_ARGS__)
#define PASS_ON(name, ...)                                              \
  fftlift_adapt_##name(routines_of(__builtin_return_address(0)).data(), \
                       std::array{__VA_ARGS__}.data())

FFTLIFT_ENTRY(m_scontc, contac, void* gd, void* ierror) { PASS_ON(contac, gd, ierror); }

FFTLIFT_ENTRY(m_solvpt, solvpt, void* ic, void* mater, void* hz, void* pot, void* cgrid, void* npot,
              void* k, void* iel, void* fric, void* kin, void* solv, void* wsfix, void* infl,
              void* ledg, void* outpt, void* imeth, void* info, void* itgs, void* err) {
  PASS_ON(solvpt, ic, mater, hz, pot, cgrid, npot, k, iel, fric, kin, solv, wsfix, infl, ledg,
          outpt, imeth, info, itgs, err);
}

FFTLIFT_ENTRY(m_subsurf, subsur, void* meta, void* ic, void* mater, void* cgrid, void* igs,
              void* ps, void* mirror_y, void* subs) {
  PASS_ON(subsur, meta, ic, mater, cgrid, igs, ps, mirror_y, subs);
}

FFTLIFT_ENTRY(m_subsurf, subsur_calc, void* ic, void* mater, void* cgrid, void* igs, void* ps,
              void* mirror_y, void* subs, void* idebug) {
  PASS_ON(subsur_calc, ic, mater, cgrid, igs, ps, mirror_y, subs, idebug);
}
