#pragma once

#include "solvers/contact/patch_block.hpp"
#include "solvers/contact/phases.hpp"
#include "solvers/kernels.hpp"

namespace fftlift::contact {

using Kernels =
    KernelList<solver_module, Clear<double>, HalfSpaceKernel, FrictionKernel, ExtendKernel,
               HertzGap, Impulse, InvertSpectrum, NarrowDepth, Begin, WeighDirection, TurnDirection,
               FindStep, TakeStep, FindApproach, UpdateGap, CentreResidual, ClearFriction, GiveUp,
               PairPressures, BeginFriction, Trial, March, KeepPair, Accelerate, Combine, Evaluate,
               Lift, SolvePatches>;

}  // namespace fftlift::contact
