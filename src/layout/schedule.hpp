// A problem that is over the memory cap is streamed in passes. Each pass transforms as many axes as
// fit in a tile, as a batch over the other axes. The device has two slots for input and two for
// output, so upload, work and download overlap.
//
// Between passes the data waits in the caller's output. If it does not fit there, or a tile would
// overwrite another's input, it waits in spare host memory. Each tile is a problem that FFTW can do
// too, so after a failure FFTW goes on from that tile. Tiles are halved until they fit with their
// cuFFT plans. Shapes of more than 2^31 points that cuFFT cannot plan at once go the same way.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "layout/layout.hpp"

namespace fftlift {

// The transfers that make up one call: one, unless the problem is streamed.
struct Schedule {
  // The spare is host memory of fftlift's own, for results on their way between passes.
  enum class Array : std::uint8_t { input, output, spare };
  struct Pass {
    Layout layout;
    Array from = Array::input;
    Array to = Array::output;
  };

  std::vector<Pass> passes;
  std::size_t spare_bytes = 0;
  // What the passes need on the device between them.
  BufferBytes buffer_bytes{};
  std::vector<FftShape> shapes;

  void add(Pass pass);
};

// For both, `problem` is canonical and has no obstacle. The result depends on the arguments alone,
// so the bits computed do too.
Schedule in_one_pass(const Problem& problem, const Placement& placement);

// In passes over as few axes as make a tile of at most `tile_bytes` fit. Each pass is a batch of
// smaller transforms. The input is written only where it is also the output. Gives nothing if a
// single line is too long.
std::optional<Schedule> in_passes(const Problem& problem, const Placement& placement,
                                  std::size_t tile_bytes);

}  // namespace fftlift
