#pragma once

#include <memory>
#include <optional>

#include "convolve/routed_convolution.hpp"

namespace fftlift {

// The convolver as its user sees it: it checks what it is given, and throws Error. Axes are fastest
// first.
class GridConvolver {
 public:
  struct Kernel {
    // They are dense, on the host or the GPU, in the order [output][input][z][y][x].
    const void* values;
    Extents shape;
    Extents centre;
    bool inputs_lead = false;  // The order then begins with [input][output].
    // The values are then the DFT over a period of `shape`, and the centre is ignored.
    bool is_spectrum = false;
  };

  // The kernel's sizes in `grid` are ignored.
  GridConvolver(Engine& engine, const Convolution& grid, std::optional<RouteMode> wish);

  const Convolution& grid() const { return grid_; }
  // After an error the last kernel still holds.
  void set_kernel(const Kernel& kernel);
  void apply(const Grid& in, const Grid& out, bool adds);

 private:
  void check_array(const void* array, const char* name) const;
  Memory copy_of(const Kernel& kernel, std::size_t bytes, bool on_gpu) const;

  Engine& engine_;
  const Convolution grid_;
  const AxisOrder order_;
  const RouteMode mode_;
  std::shared_ptr<RoutedConvolution> work_;
};

}  // namespace fftlift
