// The sweeps of the five-point solver and the acoustic stepper. See device/sweep.hpp.
#pragma once

#include <variant>

#include "solvers/acoustics/kernels.hpp"
#include "solvers/five_point/factor_kernels.hpp"
#include "solvers/five_point/solve_kernels.hpp"

namespace fftlift {

template <class Real>
struct Clear {
  std::int64_t count;
  Real* values;

  FFTLIFT_INLINE void operator()(std::int64_t i) const { values[i] = 0; }
};

// Closes the gaps between rows.
template <class Real>
struct Compact {
  std::int64_t count, width, pitch;
  const Real* from;
  Real* to;

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    to[i] = from[i + i / width * (pitch - width)];
  }
};

template <template <class> class... Bodies>
using InBothPrecisions = std::variant<Bodies<double>..., Bodies<float>...>;

struct GridSweep {
  InBothPrecisions<Clear, Compact, acoustic::Step, rrb::DivideRed, rrb::EliminateRed,
                   rrb::DivideOdd, rrb::EliminateOdd, rrb::ReduceRed, rrb::ReduceOdd,
                   rrb::ExpandOdd, rrb::ExpandRed, rrb::MultiplyChunks, rrb::AddChunks,
                   rrb::WeighResidual, rrb::TurnDirection, rrb::GatherDirection, rrb::FindStep,
                   rrb::TakeStep, rrb::Admit, rrb::JacobiSweep, rrb::JacobiResidual>
      body;
};

void sweep_on_host(const GridSweep& sweep);

}  // namespace fftlift
