#include "support/random_problem.hpp"

#include <algorithm>
#include <cmath>

namespace fftlift::test {

std::vector<Dim> RandomProblems::lengths(int rank, int points) {
  std::vector<Dim> dims;
  for (int left = rank; left > 0; --left) {
    const int longest = std::max(2, static_cast<int>(std::pow(points, 1.0 / left)));
    const int n = one_in(12) ? 1 : between(2, longest);
    dims.push_back({n, 0, 0});
    points /= n;
  }
  std::shuffle(dims.begin(), dims.end(), random_);
  return dims;
}

void RandomProblems::place(Problem& problem, std::ptrdiff_t Dim::*stride, bool complex) {
  std::vector<Dim*> axes;
  for (auto* dims : {&problem.batch, &problem.dims}) {
    for (Dim& dim : *dims) axes.insert(axes.begin(), &dim);
  }
  const bool real_in_place = problem.in_place && has_half_spectrum(problem.kind);
  const bool is_halved = has_half_spectrum(problem.kind) && complex;
  const Dim* const halved = is_halved && !(real_in_place && problem.split) ? axes.front() : nullptr;
  if (!real_in_place && one_in(3)) std::shuffle(axes.begin(), axes.end(), random_);
  std::ptrdiff_t step = !real_in_place && one_in(5) ? between(2, 3) : 1;
  const bool written = problem.in_place || stride == &Dim::out_stride || problem.kind == Kind::c2r;
  const bool reversible =
      !real_in_place && (!written || axes.size() == 1 || use_ == Use::layout_only);
  for (Dim* axis : axes) {
    axis->*stride = reversible && one_in(8) ? -step : step;
    step = step * (axis == halved ? axis->n / 2 + 1 : axis->n) + (one_in(4) ? between(1, 5) : 0);
  }
}

void RandomProblems::place_over_itself(Problem& problem) {
  const auto complex = problem.kind == Kind::r2c ? &Dim::out_stride : &Dim::in_stride;
  const auto other = problem.kind == Kind::r2c ? &Dim::in_stride : &Dim::out_stride;
  place(problem, complex, true);
  for (auto* dims : {&problem.batch, &problem.dims}) {
    for (Dim& dim : *dims) {
      const bool doubled =
          has_half_spectrum(problem.kind) && !problem.split && &dim != &problem.dims.back();
      dim.*other = dim.*complex * (doubled ? 2 : 1);
    }
  }
}

Problem RandomProblems::next(int points) {
  Problem problem;
  problem.precision = one_in(2) ? Precision::f32 : Precision::f64;
  problem.kind = static_cast<Kind>(between(0, 3));
  problem.split = problem.kind != Kind::r2r && one_in(4);
  const bool backward =
      problem.kind == Kind::c2c && !problem.split ? one_in(2) : problem.kind == Kind::c2r;
  problem.sign = backward ? backward_sign : forward_sign;
  problem.in_place = one_in(3);
  problem.batch = lengths(between(0, one_in(4) ? 3 : 2), 40);
  for (const Dim& dim : problem.batch) points /= static_cast<int>(dim.n);
  do {
    problem.dims = lengths(between(1, one_in(4) ? 7 : 3), points);
  } while (count_of(problem.dims) == 1);
  while (problem.kind == Kind::r2r && problem.r2r_kinds.size() < problem.dims.size()) {
    const int kind = between(0, r2r_count - 1);
    const bool has_one_point = problem.dims[problem.r2r_kinds.size()].n == 1;
    if (!has_one_point || kind != static_cast<int>(R2r::redft00)) problem.r2r_kinds.push_back(kind);
  }

  if (!problem.in_place) {
    place(problem, &Dim::in_stride, has_complex_input(problem.kind));
    place(problem, &Dim::out_stride, has_complex_output(problem.kind));
    // FFTW's c2r works in its input, so there the batch cannot share one.
    if (problem.kind != Kind::c2r && !problem.batch.empty() && one_in(10)) {
      problem.batch.front().in_stride = 0;
    }
    return problem;
  }
  place_over_itself(problem);
  return problem;
}

}  // namespace fftlift::test
