// Problems that are done piece by piece, most of them larger than the device memory allowed.
#include <gtest/gtest.h>

#include <algorithm>

#include "engine/rig.hpp"
#include "support/backend.hpp"
#include "support/random_problem.hpp"

namespace fftlift::test {
namespace {

// A real GPU's plans count for much more than the stand-in's, and it is much quicker.
std::size_t small_cap() { return backend() == Backend::gpu ? 16 * mebibyte : mebibyte; }

std::size_t bytes_in(const Problem& problem) {
  return static_cast<std::size_t>(points_of(problem)) * real_bytes(problem.precision) *
         (problem.kind == Kind::c2c ? 2 : 1);
}

void expect_streamed(Rig& rig, Sample& sample) {
  const std::uint64_t before = rig.engine.gpu_calls();
  EXPECT_EQ(rig.run(sample), "");
  EXPECT_EQ(rig.engine.gpu_calls(), before + 1) << describe(sample.problem());
  EXPECT_TRUE(sample.problem().in_place || sample.input_is_intact());
  EXPECT_LE(rig.engine.summary().peak_device_bytes, small_cap());
  EXPECT_LE(rig.stand_in.peak_device_bytes, small_cap());
}

TEST(Streaming, RandomProblemsMatchTheOracle) {
  Rig rig(device_settings(small_cap()));
  RandomProblems random(5);
  const auto suits = [](const Problem& problem) {
    const auto longest = static_cast<std::ptrdiff_t>(small_cap() / 1024);
    return bytes_in(problem) > small_cap() / 2 && bytes_in(problem) < small_cap() &&
           std::all_of(problem.dims.begin(), problem.dims.end(),
                       [&](const Dim& dim) { return dim.n <= longest; });
  };
  for (unsigned trial = 0; trial < (backend() == Backend::gpu ? 16 : 28); ++trial) {
    Problem problem = random.next(static_cast<int>(small_cap()));
    while (!suits(problem)) problem = random.next(static_cast<int>(small_cap()));
    if (trial % 3 == 0 && !problem.split) problem.scale = -0.3;
    Sample sample(problem, trial);
    expect_streamed(rig, sample);
  }
}

TEST(Streaming, AnInPlaceTransposeGoesByWayOfASpare) {
  Rig rig(device_settings(small_cap()));
  const std::ptrdiff_t side = backend() == Backend::gpu ? 1024 : 256;
  Problem problem = dense_problem(Kind::c2c, {}, 1, true);
  problem.dims = {{side, 1, side}};
  problem.batch = {{side, side, 1}};
  Sample sample(problem);
  expect_streamed(rig, sample);
}

TEST(Streaming, ALargeRealToRealTransformIsBegunOnArrival) {
  Problem transposed = r2r_problem({R2r::rodft00, R2r::redft01}, {701, 777});
  transposed.dims = {{701, 780, 1}, {777, -1, 703}};
  const Problem box =
      r2r_problem({R2r::rodft11, R2r::hc2r, R2r::redft10}, {127, 99, 101}, 1, true, Precision::f32);
  Rig rig;
  for (const Problem& problem : {transposed, box}) {
    EXPECT_TRUE(lay_out(canonical(problem), {}).closing.has_value());
    Sample sample(problem);
    const auto plan = rig.plan(sample);
    const std::uint64_t calls =
        backend() == Backend::gpu ? PinnedArrays::calls_before_pinning + 1 : 1;
    const std::uint64_t before = rig.engine.gpu_calls();
    for (std::uint64_t call = 0; call < calls; ++call) EXPECT_EQ(Rig::run(*plan, sample), "");
    EXPECT_EQ(rig.engine.gpu_calls(), before + calls);
  }
}

TEST(Streaming, EndsWhenALeaseIsGivenBack) {
  FFTLIFT_STAND_IN_ONLY();
  Rig rig(device_settings(4 * mebibyte));
  Sample sample(dense_problem(Kind::c2c, {256, 200}));
  const auto plan = rig.plan(sample);
  const auto passes_with_lease_of = [&](std::size_t leased) {
    Memory lease;
    const auto in_turn = [&](auto work) {
      rig.engine.gpu().run({""}, [&](GpuSession& session) {
        work(session);
        return Attempt{};
      });
    };
    in_turn([&](GpuSession& session) { lease = session.allocate(leased); });
    EXPECT_EQ(Rig::run(*plan, sample), "");
    in_turn([&](GpuSession&) { lease.reset(); });
    return scheduler_of(plan).device_seconds.size();
  };
  EXPECT_GT(passes_with_lease_of(3 * mebibyte), 1U);
  EXPECT_EQ(passes_with_lease_of(1), 1U);
  EXPECT_EQ(rig.engine.gpu_calls(), 2U);
}

}  // namespace
}  // namespace fftlift::test
