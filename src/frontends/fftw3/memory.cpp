// FFTW's functions on memory.
#include <cstddef>

#include "frontends/fftw3/names.hpp"

namespace fftlift {
namespace {

template <class Function>
void* allocate(ExportedName& name, const void* caller, std::size_t count, std::size_t bytes_each) {
  const Target target = name.target_for(caller);
  const FftwServer* const server = server_of(target);
  void* block = nullptr;
  if (!takes_over(server, target)) {
    block = reinterpret_cast<Function*>(target.function)(count);
  } else if (std::size_t bytes = 0; !__builtin_mul_overflow(count, bytes_each, &bytes)) {
    block = server->own.library.functions().malloc(bytes);
  }
  remember_maker(block, target);
  return block;
}

template <class Function>
void release(ExportedName& name, const void* caller, void* block) {
  const Target target = target_about(block, name, caller);
  if (!target.within) forget_maker(block);
  const FftwServer* const server = server_of(target);
  takes_over(server, target) ? server->own.library.functions().free(block)
                             : reinterpret_cast<Function*>(target.function)(block);
}

}  // namespace

// clang-format off
FFTLIFT_C_NAMES(void*, malloc, (std::size_t n), return allocate<Function>(name, caller, n, 1);)
FFTLIFT_C_NAMES(void*, alloc_real, (std::size_t n),
                return allocate<Function>(name, caller, n, real_bytes(name.precision));)
FFTLIFT_C_NAMES(void*, alloc_complex, (std::size_t n),
                return allocate<Function>(name, caller, n, 2 * real_bytes(name.precision));)
FFTLIFT_C_NAMES(void, free, (void* block), release<Function>(name, caller, block);)
// clang-format on

FFTLIFT_C(int, alignment_of, (void* array), (array)) {
  return library.functions().alignment_of(array);
}

}  // namespace fftlift
