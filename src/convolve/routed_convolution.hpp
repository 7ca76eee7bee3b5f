#pragma once

#include <memory>
#include <vector>

#include "engine/engine.hpp"
#include "ways/convolver.hpp"

namespace fftlift {

// One convolution of fixed sizes, run wherever the router sends it. One thread calls at a time,
// besides the GPU's background thread in `prepare`.
class RoutedConvolution final : public Work {
 public:
  RoutedConvolution(Engine& engine, const Convolution& convolution, RouteMode mode);

  const Convolution& convolution() const { return task_.sizes; }

  // Readies the way that is likely to run the next call. The others follow when they are needed.
  void set_kernel(std::shared_ptr<const HostKernel> kernel, bool came_from_gpu);
  void apply(const Grid& in, const Grid& out, bool adds);

  void prepare(std::size_t way, const Prepared& done) override { convolvers_[way]->prepare(done); }

 private:
  ConvolutionCall::Operand operand_of(const Grid& grid, int components, const char* name);
  std::optional<Check> verify(const Memory& input, const Grid& result);

  Engine& engine_;
  ConvolutionTask task_;
  const Policy policy_;
  GridImages images_;
  // Another way's result that is to be added comes here first, so that no failure can leave half a
  // sum.
  Memory result_;
  std::vector<std::unique_ptr<WayConvolver>> convolvers_;  // One for each way.
  Processor last_ran_on_ = Processor::cpu;
};

}  // namespace fftlift
