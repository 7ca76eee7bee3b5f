#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "layout/fused_axes.hpp"
#include "layout/line_pass.hpp"
#include "problem/convolution.hpp"

namespace fftlift {

struct LinePasses {
  std::array<LinePass, 2 * std::size_t{Convolution::max_rank}> list;
  std::size_t count = 0;

  LinePass& add(const LinePass& pass) { return list.at(count++) = pass; }
  const LinePass* begin() const { return list.data(); }
  const LinePass* end() const { return list.data() + count; }
};

// The passes of a fused convolution, and the memory that they need.
class FusedPlan {
 public:
  struct Places {
    const std::byte* tables;
    std::byte* spectrum;
    std::byte* scratch;
  };

  FusedPlan(const Convolution& convolution, const std::vector<FusedAxis>& axes);

  // How the kernel is laid out for `kernel_passes`: an offset that wraps round a twisted axis
  // changes its sign.
  const Extents& periods() const { return periods_; }
  bool is_twisted(int axis) const { return axis < convolution_.rank && pass(axis).twist != 0; }
  double kernel_scale() const;

  const std::vector<std::byte>& tables() const { return tables_; }
  std::size_t spectrum_bytes() const;
  std::size_t scratch_bytes() const;
  std::size_t kernel_scratch_bytes() const;

  // These passes turn one pair's laid-out kernel into its share of the spectrum.
  LinePasses kernel_passes(const Places& places, void* laid_out, int pair) const;
  LinePasses passes(const Places& places, const Grid& in, const Grid& out, bool adds) const;

 private:
  // The data between two passes.
  struct Field {
    Grid grid;
    Extents extents;
    bool real;
    std::size_t end;  // The scratch is taken up to here.
  };

  const LinePass& pass(int axis) const { return passes_.at(static_cast<std::size_t>(axis)); }
  int last_axis() const { return convolution_.rank - 1; }
  int parts() const { return last_axis() > 0 && is_twisted(last_axis()) ? 2 : 1; }
  std::int64_t frequencies(int axis) const;
  std::size_t pair_bytes() const;
  Field transformed(const Field& from, int axis, int components, std::byte* scratch) const;
  Field second_copy(const Field& field, std::byte* scratch) const;
  Lines lines_of(const Field& field, int axis) const;
  LinePass pass_between(const Field& from, const Field& to, int axis, LinePass::Mode mode,
                        const Places& places) const;

  Convolution convolution_;
  Extents grid_;
  Extents periods_{1, 1, 1};
  int components_;
  std::vector<LinePass> passes_;  // There is one for each axis, with no addresses.
  std::vector<std::byte> tables_;
};

}  // namespace fftlift
