#pragma once

#include "solvers/contact/batch/patch_block.hpp"
#include "solvers/contact/phases.hpp"
#include "solvers/kernels.hpp"

namespace fftlift::contact {

using Kernels = KernelList<
    solver_module, Clear<double>, HalfSpaceKernel, FrictionKernel, ExtendKernel, HertzGap, Impulse,
    InvertSpectrum, ExcludeMissing, NarrowDepth, Begin, WeighDirection, TurnDirection, FindStep,
    TakeStep, TakeFreeStep, Level, Clip, FindApproach, UpdateGap, CentreResidual, ClearFriction,
    CarryPastPressure, AddPastPressure, RecallLaws, BoundWarmTraction, PairPressures, BeginFriction,
    FindCoefficients, CarryCoefficients, CarryYield, Balance, Trial, March<SlidingParticle>,
    March<YieldingParticle>, KeepPair, Accelerate, Combine, GiveUp, Evaluate, Lift, SolvePatches>;

}  // namespace fftlift::contact
