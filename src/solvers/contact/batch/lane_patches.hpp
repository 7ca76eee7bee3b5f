// A batch of patches on the CPU: the same blocks as on a GPU, but convolving on the lane kernels.
#pragma once

#include <map>

#include "solvers/contact/batch/patch_block.hpp"
#include "ways/cpu/convolution/lane_convolution.hpp"

namespace fftlift::contact {

// Does for one thread of the host what BlockConvolver does for a block.
struct LaneConvolver {
  using Value = Complex<double>;

  const LaneConvolution<double>* convolution;
  BlockShape shape;
  std::byte* scratch;

  int spectrum_values() const {
    return static_cast<int>(convolution->spectrum_bytes() / sizeof(Value));
  }
  double scale() const { return shape.scale() / 2; }
  std::int64_t lanes() const { return convolution->lanes(); }

  void make_tables() const {}

  void load(const double* kernel, Value* spectrum) const {
    const std::int64_t width = shape.kernel_width();
    const std::int64_t height = shape.y.length;
    auto* const period = reinterpret_cast<double*>(scratch + convolution->load_scratch_bytes(1));
    const auto scaled = [factor = scale()](double value) { return value * factor; };
    for (std::int64_t y = 0; y < height; ++y) {
      const double* const row = kernel + (y + height / 2) % height * width;
      std::transform(row, row + width / 2,
                     std::transform(row + width / 2, row + width, period + y * width, scaled),
                     scaled);
    }
    convolution->load(one_by_one, period, reinterpret_cast<std::byte*>(spectrum), scratch);
  }

  void apply(const Value* spectra, int components, bool symmetric, const double* in,
             double* out) const {  // NOLINT(readability-non-const-parameter)
    Product<double> product{components, components, {}};
    for (std::int64_t pair = 0; pair < std::int64_t{components} * components; ++pair)
      product.spectra[pair] = &spectra[(symmetric && pair == 2 ? 1 : pair) * spectrum_values()].re;
    const Extents extents{shape.x.elements, shape.y.elements, 1};
    convolution->apply(one_by_one, product, dense_grid(const_cast<double*>(in), extents),
                       dense_grid(out, extents), false, scratch);
  }
};

// The convolutions of the sizes that have come lately, which all threads share.
class LanePatches {
 public:
  explicit LanePatches(const LaneKernels& kernels) : kernels_(kernels) {}

  // This is called between two chunks.
  void trim() {
    constexpr std::size_t most_kept = 256;
    if (by_size_.size() > most_kept) by_size_.clear();
  }
  // This is called before a launch.
  ConvolverRoom provide_for(const Job& job) {
    const BlockShape& shape = job.shape;
    by_size_.try_emplace(size_of(job), size_of(job),
                         Extents{shape.kernel_width(), shape.y.length, 1}, kernels_);
    return room_for(job);
  }

  const LaneConvolution<double>& of(const Job& job) const { return by_size_.at(size_of(job)); }
  ConvolverRoom room_for(const Job& job) const {
    const auto values = [](std::size_t bytes) {
      return static_cast<std::int64_t>(bytes / sizeof(Complex<double>));
    };
    const LaneConvolution<double>& convolution = of(job);
    // The trial tractions share their memory with the transforms, as both are never needed at once.
    return {values(convolution.spectrum_bytes()),
            std::max({values(convolution.load_scratch_bytes(1)) + job.shape.spectrum_values(),
                      values(convolution.scratch_bytes(job.components(), 1)),
                      SolvePatches::room_for(job).work})};
  }

 private:
  static Extents size_of(const Job& job) { return {job.shape.x.elements, job.shape.y.elements, 1}; }

  const LaneKernels& kernels_;
  std::map<Extents, LaneConvolution<double>> by_size_;
};

struct SolvePatchesOnLanes : SolvePatches {
  template <class Threads>
  using Block = PatchBlock<CpuThreads, SolvePatchesOnLanes>;
  template <class Threads>
  using Convolver = LaneConvolver;

  const LanePatches* patches;

  ConvolverRoom room_for(const Job& job) const { return patches->room_for(job); }
  template <class Threads>
  LaneConvolver convolver_for(const Job& job, Complex<double>* /*tables*/,
                              Complex<double>* /*work*/, Complex<double>* spare) const {
    return {&patches->of(job), job.shape, reinterpret_cast<std::byte*>(spare)};
  }
};

}  // namespace fftlift::contact
