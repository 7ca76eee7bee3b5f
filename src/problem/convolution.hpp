#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "base/complex.hpp"
#include "problem/problem.hpp"

namespace fftlift {

// out[o](i) = sum over c and k of kernel[o][c](centre + i - k) in[c](k), without its addresses.
struct Convolution {
  static constexpr int max_rank = 3;
  static constexpr int max_components = 3;

  struct Axis {
    std::int64_t n = 1;
    bool periodic = false;
    std::int64_t kernel_n = 1;
    std::int64_t centre = 0;

    // The kernel's offsets that can join two elements run from -reach_down to reach_up.
    std::int64_t reach_down() const { return reach(centre); }
    std::int64_t reach_up() const { return reach(kernel_n - 1 - centre); }
    // The shortest period in which nothing wraps round that should not.
    std::int64_t least_period() const;

   private:
    std::int64_t reach(std::int64_t offset) const {
      return periodic || offset < n ? offset : n - 1;
    }
  };

  Precision precision = Precision::f64;
  int rank = 1;
  // The fastest comes first. Those past the rank have one element.
  std::array<Axis, max_rank> axes;
  int inputs = 1;
  int outputs = 1;
  bool complex = false;  // This holds for the grids and the kernel alike.

  std::size_t element_bytes() const { return real_bytes(precision) * (complex ? 2 : 1); }
  std::array<std::int64_t, max_rank> extents() const { return {axes[0].n, axes[1].n, axes[2].n}; }
  std::int64_t elements() const { return axes[0].n * axes[1].n * axes[2].n; }
  std::size_t grid_bytes() const { return static_cast<std::size_t>(elements()) * element_bytes(); }
  int pairs() const { return inputs * outputs; }
  std::size_t kernel_bytes() const;  // This counts all pairs of components.
};
bool operator==(const Convolution& a, const Convolution& b);

using Extents = std::array<std::int64_t, Convolution::max_rank>;

// Calls `work` with a zero of the type of an element.
template <class Work>
auto with_element(const Convolution& convolution, Work work) {
  return with_real(convolution.precision, [&](auto real) {
    return convolution.complex ? work(Complex<decltype(real)>{}) : work(real);
  });
}

// Throws Error unless these are sizes whose products cannot overflow.
void check_extents(const Extents& extents, const std::string& name);

// The first size from `least` with no prime factor above 7.
std::int64_t smooth_from(std::int64_t least);

// The periods for a library's transforms: each padded one is smooth.
Extents smooth_periods(const Convolution& convolution);

inline std::int64_t volume_of(const Extents& extents) {
  return extents[0] * extents[1] * extents[2];
}

// Where a grid's elements lie. Strides count elements, and may be negative.
struct Grid {
  void* data = nullptr;
  std::int64_t stride[Convolution::max_rank] = {};  // NOLINT(*-avoid-c-arrays): kernels take it.
  std::int64_t component_stride = 0;
};

Grid dense_grid(void* data, const Extents& extents);

// Moves the axes of one element past the rank, where they cost nothing.
class AxisOrder {
 public:
  explicit AxisOrder(const Extents& extents);
  Convolution of(const Convolution& convolution) const;
  Grid of(const Grid& grid) const;

 private:
  std::array<std::size_t, Convolution::max_rank> sources_{};
  int rank_ = 0;
};

// For the report and for routing by shape: a dense problem with these sizes.
Problem problem_of(const Convolution& convolution, const Extents& extents);

}  // namespace fftlift
