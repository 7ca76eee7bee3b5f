// What a GPU is worth to each of the processes that could use it, and which of them should.
//
// Their contexts start one after another, take turns on the card, and end one after another. So
// each process that joins makes the GPU dearer and slower for all. Every process reckons what it
// would gain with any number of sharers, and all of them apply `seat_among` to the same figures.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "route/rule.hpp"

namespace fftlift {

// These were measured on an H100.
constexpr double seconds_to_start_a_context = 0.16;
constexpr double seconds_to_end_a_context = 0.1;
constexpr double seconds_of_a_turn = 0.14e-3;

// A call that takes `alone` seconds with the card to itself. One sharer's copy up overlaps with
// another's copy down, so together they move about twice as much as one does.
constexpr double shared_seconds(double alone, int sharers) {
  return sharers > 1 ? std::max(alone, sharers * std::max(seconds_of_a_turn, alone / 2.2)) : alone;
}

// Nothing is gained until the last sharer has started, and a job ends with its last rank.
constexpr StartThresholds priced_for(StartThresholds alone, int sharers) {
  alone.price += (sharers - 1) * (seconds_to_start_a_context + seconds_to_end_a_context);
  if (sharers > 1) alone.total_seconds = std::max(alone.total_seconds, alone.price);
  return alone;
}

// A process's time in work that the GPU could do, and what the GPU would have saved of it.
struct Demand {
  static constexpr std::size_t levels = 8;

  double busy = 0;
  std::array<double, levels> forgone{};  // The levels are for 1, 2, 4, ... sharers.

  double forgone_with(int sharers) const;
};

// One process that has a use for the card.
struct Claim {
  std::uint64_t job = 0;  // The ranks of a job wait for each other.
  bool has_started = false;
  Demand each_second;
};

struct Seat {
  bool is_ours = true;
  int sharers = 1;           // With the best choice of processes.
  int absent = 0;            // Ranks that have made no claim, but may yet start the GPU too.
  double share_of_gain = 1;  // Its job would gain this share of what the process saves.
};

// Those that have started keep their seats. Of the rest, as many get one as gains the machine most,
// in the order of their own gains. A job gains only what its slowest rank does.
Seat seat_among(const std::vector<Claim>& claims, std::size_t ours);

}  // namespace fftlift
