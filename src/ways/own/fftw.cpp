#include "ways/own/fftw.hpp"

namespace fftlift {

FftwPlan Fftw::plan(const Problem& problem, const Arrays& arrays, unsigned flags) const {
  const auto call = [&](auto planner, auto... arguments) {
    return planner(static_cast<int>(problem.dims.size()), problem.dims.data(),
                   static_cast<int>(problem.batch.size()), problem.batch.data(), arguments...,
                   flags);
  };
  const auto [in, out, in_imag, out_imag] = arrays;
  switch (problem.kind) {
    case Kind::c2c:
      if (!problem.split) return call(plan_c2c_, in, out, problem.sign);
      return problem.sign == forward_sign ? call(plan_split_c2c_, in, in_imag, out, out_imag)
                                          : call(plan_split_c2c_, in_imag, in, out_imag, out);
    case Kind::r2c:
      return problem.split ? call(plan_split_r2c_, in, out, out_imag) : call(plan_r2c_, in, out);
    case Kind::c2r:
      return problem.split ? call(plan_split_c2r_, in, in_imag, out) : call(plan_c2r_, in, out);
    default:
      return call(plan_r2r_, in, out, problem.r2r_kinds.data());
  }
}

void Fftw::execute_split(FftwPlan plan, Kind kind, const Arrays& arrays) const {
  if (kind == Kind::r2c) return execute_split_r2c_(plan, arrays.in, arrays.out, arrays.out_imag);
  if (kind == Kind::c2r) return execute_split_c2r_(plan, arrays.in, arrays.in_imag, arrays.out);
  execute_split_c2c_(plan, arrays.in, arrays.in_imag, arrays.out, arrays.out_imag);
}

}  // namespace fftlift
