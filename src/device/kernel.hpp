// A sweep does the same to each of `count` elements. Its body is plain data with a call operator,
// so one source serves a GPU kernel and a loop on the host.
//
// A plain body has `operator()(i)`. One that sums has `operator()(i, sums)`, then `finish(sums)`,
// called once, and a pointer `partials`. Sums are added in an order that depends on `count` alone.
#pragma once

#include <variant>

#include "convolve/kernels.hpp"
#include "device/sums.hpp"
#include "solvers/contact/kernels.hpp"
#include "ways/gpu/real_kernels.hpp"

namespace fftlift {

struct Sweep {
  std::variant<WrapKernel<double>, WrapKernel<float>, Pad<double>, Pad<float>, Crop<double>,
               Crop<float>, MultiplySpectra<double>, MultiplySpectra<float>, InvertSpectrum,
               Fold<double>, Fold<float>, Unfold<double>, Unfold<float>, Scale<double>,
               Scale<float>, ClearPartials, contact::HalfSpaceKernel, contact::ExtendKernel,
               contact::Impulse, contact::NarrowDepth, contact::Begin, contact::WeighDirection,
               contact::TurnDirection, contact::FindStep, contact::TakeStep, contact::FindApproach,
               contact::UpdateGap, contact::CentreResidual>
      body;
};

void sweep_on_host(const Sweep& sweep);

}  // namespace fftlift
