#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <iostream>

#include "api/caller.hpp"
#include "support/random_problem.hpp"

namespace fftlift::test {
namespace {

class Random : public testing::TestWithParam<unsigned> {};

TEST_P(Random, GuruProblemsMatchTheOracle) {
  RandomProblems random(GetParam());
  std::array<double, 2> worst{};
  for (unsigned trial = 0; trial < 100; ++trial) {
    Sample planned_on(random.next(trial % 6 == 0 ? 30000 : 1500), trial);
    Sample other(planned_on.problem(), trial + 1000);
    const GuruPlan plan(planned_on);
    ASSERT_NE(plan.handle(), nullptr) << describe(other.problem());
    const DeviceCalls calls;
    plan.execute();
    plan.execute(other.arrays());
    EXPECT_EQ(planned_on.fault(), "");
    EXPECT_EQ(other.fault(), "");
    EXPECT_TRUE(calls.are(2)) << describe(other.problem());
    double& error = worst.at(static_cast<std::size_t>(other.problem().precision));
    error = std::max(error, other.error());
  }
  std::cout << "worst error: single " << worst[0] << ", double " << worst[1] << '\n';
}

// One array of the advanced interface, and the strides that the manual gives it.
struct Embedded {
  Embedded(RandomProblems& random, Problem& problem, std::ptrdiff_t Dim::*member, bool complex)
      : stride(random.between(1, 3)), distance(stride) {
    const bool implicit = random.one_in(3);
    for (auto dim = problem.dims.rbegin(); dim != problem.dims.rend(); ++dim) {
      const bool halved =
          complex && has_half_spectrum(problem.kind) && dim == problem.dims.rbegin();
      const int extent = static_cast<int>(halved ? dim->n / 2 + 1 : dim->n) +
                         (implicit ? 0 : random.between(0, 3));
      if (!implicit) sizes.insert(sizes.begin(), extent);
      (*dim).*member = distance;
      distance *= extent;
    }
    distance += random.between(0, 4);
    problem.batch[0].*member = distance;
  }
  const int* embedding() const { return sizes.empty() ? nullptr : sizes.data(); }

  std::vector<int> sizes;
  int stride;
  int distance;
};

TEST_P(Random, AdvancedProblemsMatchTheOracle) {
  RandomProblems random(GetParam());
  for (unsigned trial = 0; trial < 24; ++trial) {
    std::vector<int> n(static_cast<std::size_t>(random.between(1, 3)));
    for (int& length : n) length = random.between(2, 14);
    const auto kind = static_cast<Kind>(trial % 4);
    const int howmany = random.between(2, 5);
    Problem problem = dense_problem(kind, n, howmany);
    std::vector<fftw_r2r_kind> kinds;
    while (kind == Kind::r2r && kinds.size() < n.size()) {
      kinds.push_back(
          static_cast<fftw_r2r_kind>(problem.r2r_kinds.emplace_back(random.between(0, 10))));
    }
    const Embedded in(random, problem, &Dim::in_stride, has_complex_input(kind));
    const Embedded out(random, problem, &Dim::out_stride, has_complex_output(kind));
    Sample sample(problem, trial);

    const auto plan = [&](auto planner, auto* input, auto* output, auto... rest) {
      return planner(static_cast<int>(n.size()), n.data(), howmany, input, in.embedding(),
                     in.stride, in.distance, output, out.embedding(), out.stride, out.distance,
                     rest..., FFTW_ESTIMATE);
    };
    auto* const a = static_cast<double*>(sample.arrays().in);
    auto* const b = static_cast<double*>(sample.arrays().out);
    fftw_plan made = kind == Kind::c2c
                         ? plan(fftw_plan_many_dft, as_fftw(a), as_fftw(b), FFTW_FORWARD)
                     : kind == Kind::r2c ? plan(fftw_plan_many_dft_r2c, a, as_fftw(b))
                     : kind == Kind::c2r ? plan(fftw_plan_many_dft_c2r, as_fftw(a), b)
                                         : plan(fftw_plan_many_r2r, a, b, kinds.data());
    EXPECT_EQ(fault_of(made, sample), "");
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Random, testing::Range(1U, 7U));

}  // namespace
}  // namespace fftlift::test
