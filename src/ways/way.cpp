#include "ways/way.hpp"

#include "ways/convolver.hpp"

namespace fftlift {

std::unique_ptr<Convolver> Way::convolver_for(const ConvolutionTask& /*task*/) { return nullptr; }

}  // namespace fftlift
