// Keeps a few arrays that the program has freed, and hands them back when it allocates the same
// size again. Their pages then neither fault in anew nor lose their pin.
//
// glibc's own settings cannot do this within a bound: they hold for every size and for each
// thread's arena, and cannot be undone. So the program's calls of malloc and free are led here
// instead, and all but a few go straight on to glibc.
//
// Each block is one of glibc's own, with a mapping to itself. So it may be resized or freed by any
// other path, and it never keeps the heap from shrinking. There are four places for blocks, and one
// keeps its place while the program has it. So no more than four are ever resident on our account.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/numbers.hpp"

namespace fftlift::array_shelf {

constexpr std::size_t places = 4;
// Smaller arrays cost few faults.
constexpr std::size_t least_bytes = 256 * kibibyte;
// glibc recycles no larger block either, so a program may be used to finding zeros in those.
constexpr std::size_t most_bytes = 32 * mebibyte - 8 * kibibyte;

class Keeper {
 public:
  // The process may be about to grow by this much. Any thread may call, also after `close`.
  virtual void before_growth(std::size_t bytes) = 0;

 protected:
  ~Keeper() = default;
};

// At each transform: arrays of this size are worth keeping. The last few sizes are remembered.
void expect(std::size_t bytes);

// Starts to keep arrays. Returns false if nothing in the program calls glibc's malloc. One thread
// calls at a time.
bool open(Keeper& keeper);
// Gives back one array if the program has none of the four, which leaves room for our own memory.
void make_room();
// Gives back all that the program does not have, and the rest as it frees them.
void close();

// Returns the bytes of all the arrays that were handed back so far.
std::uint64_t reused_bytes();

}  // namespace fftlift::array_shelf
