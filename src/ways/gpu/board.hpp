// A notice board on which one user's processes on a machine say what they want of its GPUs.
//
// It is System V shared memory, which takes no file and no descriptor, and for which the kernel
// counts the processes that are attached, however they end. Nothing on it is trusted for more than
// a choice of way, so there is no lock. One thread of a process uses it at a time.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

#include "route/sharing.hpp"

namespace fftlift {

class Board {
 public:
  struct Notice {
    std::uint64_t card = 0;
    Claim claim;
  };

  // Returns the key for this user and for this layout of the board.
  static key_t usual_key();

  // Where the system allows no such memory, the board stays empty.
  explicit Board(key_t key);
  // The last to leave removes it.
  ~Board();
  Board(const Board&) = delete;
  Board& operator=(const Board&) = delete;

  // Posts ours, and returns those of all processes that are still at work, in the same order for
  // each reader. `time` is on the clock of now().
  struct Reading {
    std::vector<Notice> notices;
    std::size_t ours = 0;
  };
  Reading exchange(const Notice& ours, double time);

  // A forked child calls this, since it has no copy of the memory.
  void forget() { slots_ = nullptr; }

 private:
  struct Slot;

  bool find_slot(double time);

  int id_;
  Slot* slots_ = nullptr;
  std::size_t our_slot_ = 0;
  std::uint64_t token_ = 0;
};

}  // namespace fftlift
