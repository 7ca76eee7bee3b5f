#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "layout/byte_runs.hpp"
#include "problem/problem.hpp"

namespace fftlift {

// What the addresses of a call add to its problem.
struct Placement {
  // This says how the input and the output share memory.
  enum class Sharing : std::uint8_t { none, same_start, other };

  Sharing sharing = Sharing::none;
  // A split array's imaginary part lies so many reals from its real part.
  std::int64_t in_imaginary = 0;
  std::int64_t out_imaginary = 0;
};
bool operator==(const Placement& a, const Placement& b);

// The memory that a problem touches around each of its pointers.
class Footprint {
 public:
  explicit Footprint(const Problem& problem);

  // If an array is split, these cover its real part alone.
  const ByteRuns& in() const { return in_; }
  const ByteRuns& out() const { return out_; }

  // Nothing if the parts of a split array are not a whole number of reals apart.
  std::optional<Placement> placement_of(const Arrays& arrays) const;
  // This is a guess, for use before the first call.
  Placement usual_placement() const;

 private:
  ByteRuns in_;
  ByteRuns out_;
  std::int64_t real_bytes_;
  bool in_place_;
};

// Whether the items of the outermost `cuts` batch dimensions can be done one after the other,
// without one's output falling on another's input.
bool items_are_independent(const Problem& problem, const Placement& placement, std::size_t cuts);

}  // namespace fftlift
