// fftw_version and its like. They are data, so no call can be passed on: the program's own text is
// copied over ours when it starts.
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/loaded_objects.hpp"
#include "base/shared_object.hpp"

// Each says that it is no longer than FFTW's own, or the loader warns in a program that holds a
// copy, but has room for more. Ours is the version of the interface.
#define FFTLIFT_STRING(name, text, size)                                                         \
  asm(".pushsection .data; .balign 16; .globl " #name "; .type " #name ", %object; .size " #name \
      ", " #size "; .L" #name ": " #name ": .asciz \"" text "\"; .zero 512; .popsection")
FFTLIFT_STRING(fftw_version, "fftw-3.3.11", 12);
FFTLIFT_STRING(fftwf_version, "fftw-3.3.11", 12);
FFTLIFT_STRING(fftw_cc, "", 1);
FFTLIFT_STRING(fftwf_cc, "", 1);
FFTLIFT_STRING(fftw_codelet_optim, "", 1);
FFTLIFT_STRING(fftwf_codelet_optim, "", 1);

// Names for ours, where the program may have a copy.
asm(".set fftlift_our_fftw_cc, .Lfftw_cc; .set fftlift_our_fftwf_cc, .Lfftwf_cc");
extern "C" [[gnu::visibility("hidden")]] char fftlift_our_fftw_cc[],
    fftlift_our_fftwf_cc[];  // NOLINT(*-avoid-c-arrays)

namespace fftlift {
namespace {

constexpr std::size_t room_in_ours = 512;

std::size_t size_of_symbol(const void* address) {
  Dl_info info{};
  ElfW(Sym)* symbol = nullptr;
  dladdr1(address, &info, reinterpret_cast<void**>(&symbol), RTLD_DL_SYMENT);
  return symbol != nullptr ? symbol->st_size : 0;
}

// The program's copy of a constant lies in pages that the loader has closed again.
void overwrite(void* to, const void* from, std::size_t bytes) {
  const auto page = static_cast<std::uintptr_t>(getpagesize());
  const AddressRange closed = read_only_after_loading(to);
  void* const first = reinterpret_cast<void*>(closed.begin / page * page);  // NOLINT(*-int-to-ptr)
  const std::size_t length = closed.end / page * page - closed.begin / page * page;
  if (length > 0 && mprotect(first, length, PROT_READ | PROT_WRITE) != 0) return;
  std::memcpy(to, from, bytes);
  if (length > 0) mprotect(first, length, PROT_READ);
}

__attribute__((constructor)) void take_over_strings() {
  const QuietLoader quiet;
  // A module that is loaded later reads ours, and pyFFTW for one expects the name of a compiler.
  const std::vector<LoadedObject> objects = loaded_objects();
  const auto asked_for_us = [](const LoadedObject& object) {
    return object.soname.rfind("libfftlift", 0) != 0 &&
           std::count(object.needed.begin(), object.needed.end(), "libfftlift.so.0") != 0;
  };
  if (std::none_of(objects.begin(), objects.end(), asked_for_us)) {
    for (char* const text : {fftlift_our_fftw_cc, fftlift_our_fftwf_cc})
      std::strcpy(text, "cc (not known under fftlift)");  // NOLINT(*insecureAPI*)
  }
  for (const char* const name : {"fftw_version", "fftwf_version", "fftw_cc", "fftwf_cc",
                                 "fftw_codelet_optim", "fftwf_codelet_optim"}) {
    const void* const theirs = dlsym(RTLD_NEXT, name);
    void* const seen = theirs != nullptr ? dlsym(RTLD_DEFAULT, name) : nullptr;
    if (seen == nullptr || seen == theirs) continue;
    const bool is_ours = file_holding(seen) == file_holding(&room_in_ours);
    const bool is_copy = !is_ours && objects.front().span.contains(seen);
    const std::size_t room = is_ours ? room_in_ours : size_of_symbol(seen);
    const std::size_t bytes = size_of_symbol(theirs);
    if ((is_ours || is_copy) && bytes <= room) overwrite(seen, theirs, bytes);
  }
}

}  // namespace
}  // namespace fftlift
