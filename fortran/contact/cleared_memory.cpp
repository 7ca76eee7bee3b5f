// CONTACT reads members of new structures that it has not set, such as a patch's count of
// subsurface blocks. It is right only if they are 0, and any other library changes what a new block
// of memory holds. So where it is relinked, its small blocks begin as zeros.
#include <cstring>

void* own_malloc(std::size_t bytes) __asm__("__real_malloc");
void* cleared_malloc(std::size_t bytes) __asm__("__wrap_malloc");

void* cleared_malloc(std::size_t bytes) {
  constexpr std::size_t most_bytes_of_a_structure = 1 << 16;
  void* const block = own_malloc(bytes);
  return block != nullptr && bytes <= most_bytes_of_a_structure ? std::memset(block, 0, bytes)
                                                                : block;
}
