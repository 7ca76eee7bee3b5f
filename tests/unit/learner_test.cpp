// The learner is given made-up times, so nothing here depends on a clock.
#include "route/learner.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <random>

namespace fftlift::test {
namespace {

struct Simulation {
  // Returns the mean time of a call.
  double run(int calls, double cpu, const std::function<double()>& gpu) {
    double total = 0;
    for (int call = 0; call < calls; ++call) {
      last = learner.choose();
      const bool pinning = means_gpu(last) && staged_calls > 0;
      const double seconds = (means_gpu(last) ? gpu() * (pinning ? 4 : 1) : cpu) * noise(random);
      total += seconds;
      staged_calls -= pinning ? 1 : 0;
      means_gpu(last) ? learner.record_gpu(last, seconds, pinning)
                      : learner.record_cpu(last, seconds);
      if (learner.wants_preparing()) {
        learner.begin_preparing();
        learner.prepared();
      }
    }
    return total / calls;
  }
  double run(int calls, double cpu, double gpu) {
    return run(calls, cpu, [gpu] { return gpu; });
  }

  Learner learner{0.05};
  Reason last = Reason::small;
  int staged_calls = 0;
  std::mt19937 random{1};
  std::uniform_real_distribution<double> noise{0.95, 1.05};
};

TEST(Learner, EndsWithinThreePercentOfTheFasterSide) {
  for (const double ratio : {0.02, 0.3, 0.8, 1.0, 1.1, 2.0, 30.0}) {
    Simulation simulation;
    simulation.run(200, 1e-3, ratio * 1e-3);
    EXPECT_LT(simulation.run(20000, 1e-3, ratio * 1e-3), 1.03e-3 * std::min(ratio, 1.0)) << ratio;
  }
}

TEST(Learner, LeavesABusyGpuAndComesBack) {
  Simulation simulation;
  simulation.run(500, 1e-3, 0.2e-3);
  simulation.run(15, 1e-3, 5e-3);
  EXPECT_LT(simulation.run(3000, 1e-3, 5e-3), 1.03e-3);
  simulation.run(3000, 1e-3, 0.2e-3);
  EXPECT_LT(simulation.run(500, 1e-3, 0.2e-3), 0.22e-3);
}

// A GPU that is shared by time slices answers at once or very late.
TEST(Learner, IsNotFooledByAGpuThatIsSometimesQuick) {
  Simulation simulation;
  const auto shared = [&] { return simulation.random() % 3 == 0 ? 3e-3 : 50e-6; };
  simulation.run(2000, 200e-6, shared);
  EXPECT_LT(simulation.run(100000, 200e-6, shared), 1.05 * 200e-6);
}

TEST(Learner, OneHiccupDoesNotChangeItsMind) {
  Simulation simulation;
  simulation.run(500, 1e-3, 0.5e-3);
  simulation.learner.record_gpu(Reason::gpu_faster, 0.1, false);
  EXPECT_LT(simulation.run(100, 1e-3, 0.5e-3), 0.55e-3);
}

TEST(Learner, JudgesTheGpuByItsTimeOnPinnedArrays) {
  Simulation simulation;
  simulation.staged_calls = 6;
  simulation.run(70, 1e-3, 0.5e-3);
  EXPECT_EQ(simulation.last, Reason::gpu_faster);
}

TEST(Learner, GivesUpOnWhatNoGpuCouldBeat) {
  Simulation simulation;
  simulation.run(10, 3e-6, 1e-6);
  EXPECT_TRUE(simulation.learner.is_too_small());
}

TEST(Learner, WaitsTwiceAsLongAfterEachRefusal) {
  Learner learner(4);
  for (const int calls : {4, 8, 16}) {
    for (int call = 0; call < calls; ++call) {
      ASSERT_FALSE(learner.wants_preparing());
      learner.record_cpu(learner.choose(), 1);
    }
    ASSERT_TRUE(learner.wants_preparing());
    learner.begin_preparing();
    EXPECT_EQ(learner.choose(), Reason::gpu_starting);
    learner.unprepared(Reason::out_of_memory);
    EXPECT_EQ(learner.choose(), Reason::out_of_memory);
  }
}

}  // namespace
}  // namespace fftlift::test
