// Convolutions on our own kernels, which need no FFT library.
#pragma once

#include "base/crew.hpp"
#include "ways/convolver.hpp"

namespace fftlift {

struct HostCores {
  Crew& crew;
  int vector_bits;
};

std::unique_ptr<ConvolutionMethod> make_cpu_method(const Convolution& convolution,
                                                   const HostCores& cores);

// It never refuses, but throws Error if memory is short.
class HostConvolver final : public WayConvolver {
 public:
  HostConvolver(const ConvolutionTask& task, const HostCores& cores) : task_(task), cores_(cores) {}

  Attempt load_kernel() override;
  Attempt run(const ConvolutionCall& call, const std::optional<Budget>& budget) override;

 private:
  const ConvolutionTask& task_;
  const HostCores cores_;
  std::unique_ptr<ReadyMethod> ready_;
};

}  // namespace fftlift
