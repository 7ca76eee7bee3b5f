#include "ways/way.hpp"

#include "ways/convolver.hpp"

namespace fftlift {

std::unique_ptr<WayConvolver> Way::convolver_for(const ConvolutionTask& /*task*/) {
  return nullptr;
}

}  // namespace fftlift
