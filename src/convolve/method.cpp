#include "convolve/method.hpp"

#include "convolve/cpu_method.hpp"
#include "convolve/fused_method.hpp"
#include "convolve/three_step_method.hpp"

namespace fftlift {
namespace {

template <template <class> class Method, class... Arguments>
std::unique_ptr<ConvolutionMethod> make_for(const Convolution& convolution,
                                            Arguments&&... arguments) {
  return with_element(convolution, [&](auto zero) -> std::unique_ptr<ConvolutionMethod> {
    return std::make_unique<Method<decltype(zero)>>(convolution,
                                                    std::forward<Arguments>(arguments)...);
  });
}

}  // namespace

std::unique_ptr<ConvolutionMethod> make_cpu_method(const Convolution& convolution, Engine& engine) {
  return make_for<CpuMethod>(convolution, engine);
}

std::unique_ptr<ConvolutionMethod> make_device_method(const Convolution& convolution,
                                                      GpuSession& session,
                                                      const MakeFft& make_fft) {
  const auto axes = choose_fused_axes(convolution, session.device().shared_bytes());
  if (axes) return make_for<FusedMethod>(convolution, *axes, session);
  return make_for<ThreeStepMethod>(convolution, session, make_fft);
}

std::unique_ptr<ConvolutionMethod> make_method(const Convolution& convolution, Executor& executor,
                                               Engine& engine) {
  auto* const session = dynamic_cast<GpuSession*>(&executor);
  return session != nullptr ? make_device_method(convolution, *session, make_fft_at_once)
                            : make_cpu_method(convolution, engine);
}

}  // namespace fftlift
