// One list of steps on the device serves every layout. A split array counts as a real one with an
// extra axis of 2. Ranks above 3 are done three axes at a time, with a reordering between them.
//
// Two steps make cuFFT agree with FFTW. Before a c2r, the DC and Nyquist planes are made Hermitian.
// A batch of real transforms runs as complex ones if the last length is odd or has a prime factor
// above 127. For those lengths cuFFT may pack two real rows into one complex row, and a NaN or a
// large rounding error would then pass from one transform to another.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "layout/placement.hpp"
#include "layout/real_axis.hpp"
#include "layout/steps.hpp"
#include "problem/problem.hpp"

namespace fftlift {

// The device's buffers. The two images serve as scratch too, where they are large enough. The last
// two are the caller's own arrays, if those are on the device, from their lowest bytes.
enum class Buffer : std::uint8_t { in_image, out_image, scratch, more_scratch, input, output };
using BufferBytes = std::array<std::size_t, 4>;

// Goes from one buffer to another. Symmetrize and Scale stay in their own.
struct Step {
  struct Unpack : Reorder {};
  struct Pack : Reorder {};
  struct Symmetrize : FftShape {};
  struct Transform : FftShape {};
  struct Fold : RealAxis {};
  struct Unfold : RealAxis {};
  struct Scale {
    std::int64_t reals;
    double factor;
  };

  std::variant<Unpack, Pack, Symmetrize, Transform, Fold, Unfold, Scale> work;
  std::size_t result_bytes = 0;
  Buffer from = Buffer::in_image;
  Buffer to = Buffer::in_image;
};

// What the device does to turn the input's image into the output's.
struct StepList {
  Problem problem;
  std::vector<Step> steps;
  BufferBytes buffer_bytes{};

  std::size_t bytes(Buffer buffer) const { return buffer_bytes[static_cast<std::size_t>(buffer)]; }
};

StepList step_list_of(const Problem& problem, const Placement& placement);

}  // namespace fftlift
