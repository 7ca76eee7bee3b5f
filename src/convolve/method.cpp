#include "convolve/method.hpp"

#include "convolve/cpu_method.hpp"
#include "convolve/fused_method.hpp"
#include "convolve/three_step_method.hpp"

namespace fftlift {

std::unique_ptr<ConvolutionMethod> make_cpu_method(const Convolution& convolution, Engine& engine) {
  return make_in<CpuMethod, ConvolutionMethod>(
      convolution.precision, convolution, engine.library(convolution.precision), engine.crew());
}

std::unique_ptr<ConvolutionMethod> make_device_method(const Convolution& convolution,
                                                      GpuSession& session,
                                                      const MakeFft& make_fft) {
  const Precision precision = convolution.precision;
  const auto axes = choose_fused_axes(convolution, session.device().shared_bytes());
  if (axes) return make_in<FusedMethod, ConvolutionMethod>(precision, convolution, *axes, session);
  return make_in<ThreeStepMethod, ConvolutionMethod>(precision, convolution, session, make_fft);
}

std::unique_ptr<ConvolutionMethod> make_method(const Convolution& convolution, Executor& executor,
                                               Engine& engine) {
  auto* const session = dynamic_cast<GpuSession*>(&executor);
  return session != nullptr ? make_device_method(convolution, *session, make_fft_at_once)
                            : make_cpu_method(convolution, engine);
}

}  // namespace fftlift
