#include "convolve/method.hpp"

#include "ways/gpu/session.hpp"

namespace fftlift {

std::unique_ptr<ConvolutionMethod> make_device_method(const Convolution& convolution,
                                                      GpuSession& session,
                                                      const MakeFft& make_fft) {
  auto fused = make_fused_method(convolution, session);
  return fused ? std::move(fused) : make_three_step_method(convolution, session, make_fft);
}

std::unique_ptr<ConvolutionMethod> make_method(const Convolution& convolution, Executor& executor,
                                               Engine& engine) {
  auto* const session = dynamic_cast<GpuSession*>(&executor);
  return session != nullptr ? make_device_method(convolution, *session, make_fft_at_once)
                            : make_cpu_method(convolution, engine.library(convolution.precision));
}

}  // namespace fftlift
