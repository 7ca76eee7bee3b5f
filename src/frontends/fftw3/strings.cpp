// fftw_version and its like. They are data, so no call can be passed on. A relinked program needs
// them from us, while a caller with a library of its own must get that library's, which in FFTW 2
// is not even of the same type.
//
// So each has two versions. The linker gives a relinked caller the second, and the loader gives any
// other the first. Whoever was loaded with us has been bound by the time that we can act, and gets
// its own library's bytes copied over ours. Then, unless the program was relinked, we withdraw the
// names, so that a module which is loaded later finds its own.
#include <link.h>

#include <algorithm>
#include <cstring>

#include "base/loaded_objects.hpp"
#include "base/shared_object.hpp"

// The loader warns in a program that holds a shorter copy than a symbol claims to be. So the first
// version claims no more than FFTW 2's pointer, though it has room for any library's text. Ours is
// the version of the interface.
// clang-format off
#define FFTLIFT_VERSION_OF(label, name, version, size)                                             \
  ".globl " label "; .type " label ", %object; .size " label ", " #size ";"                        \
  ".symver " label ", " #name version "; " label ":"
#define FFTLIFT_STRING(name, text, first_size, size)                                               \
  asm(".pushsection .data; .balign 16; fftlift_our_" #name ":"                                     \
      FFTLIFT_VERSION_OF("_first_" #name, name, "@fftlift_strings_1", first_size)                  \
      FFTLIFT_VERSION_OF("_second_" #name, name, "@@fftlift_strings_2", size)                      \
      ".asciz \"" text "\"; .zero 512; .popsection");                                              \
  extern "C" [[gnu::visibility("hidden")]] char fftlift_our_##name[]
// clang-format on
// NOLINTBEGIN(*-avoid-c-arrays)
FFTLIFT_STRING(fftw_version, "fftw-3.3.11", 8, 12);
FFTLIFT_STRING(fftwf_version, "fftw-3.3.11", 8, 12);
FFTLIFT_STRING(fftw_cc, "", 1, 1);
FFTLIFT_STRING(fftwf_cc, "", 1, 1);
FFTLIFT_STRING(fftw_codelet_optim, "", 1, 1);
FFTLIFT_STRING(fftwf_codelet_optim, "", 1, 1);
// NOLINTEND(*-avoid-c-arrays)

namespace fftlift {
namespace {

constexpr std::size_t room_in_ours = 512;

std::size_t size_of_symbol(const void* address) {
  Dl_info info{};
  ElfW(Sym)* symbol = nullptr;
  dladdr1(address, &info, reinterpret_cast<void**>(&symbol), RTLD_DL_SYMENT);
  return symbol != nullptr ? symbol->st_size : 0;
}

void copy_own_librarys(const char* name, char* ours, const LoadedObject& program) {
  const void* const theirs = dlsym(RTLD_NEXT, name);
  const std::size_t bytes = theirs != nullptr ? size_of_symbol(theirs) : std::strlen(ours) + 1;
  if (theirs != nullptr && bytes <= room_in_ours) std::memcpy(ours, theirs, bytes);
  void* const copy = dlsym(RTLD_DEFAULT, name);
  if (copy == theirs || !program.span.contains(copy) || !program.holds_copy_at(copy)) return;
  if (bytes <= std::min(size_of_symbol(copy), room_in_ours))
    with_write_access(copy, bytes, [&] { std::memcpy(copy, ours, bytes); });
}

__attribute__((constructor)) void settle_strings() {
  const QuietLoader quiet;
  const std::vector<LoadedObject> objects = loaded_objects();
  const auto us = std::find_if(objects.begin(), objects.end(), [](const LoadedObject& object) {
    return object.span.contains(fftlift_our_fftw_cc);
  });
  const bool was_relinked =
      std::any_of(objects.begin(), objects.end(), [&](const LoadedObject& object) {
        return object.soname.rfind("libfftlift", 0) != 0 && object.needs(*us);
      });
  for (const auto& [name, ours] :
       {std::pair<const char*, char*>{"fftw_version", fftlift_our_fftw_version},
        {"fftwf_version", fftlift_our_fftwf_version},
        {"fftw_cc", fftlift_our_fftw_cc},
        {"fftwf_cc", fftlift_our_fftwf_cc},
        {"fftw_codelet_optim", fftlift_our_fftw_codelet_optim},
        {"fftwf_codelet_optim", fftlift_our_fftwf_codelet_optim}})
    copy_own_librarys(name, ours, objects.front());
  if (!was_relinked) us->withdraw_versioned_names();
}

}  // namespace
}  // namespace fftlift
