// The learner is given made-up times, so nothing here depends on a clock.
#include "route/learner.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <functional>
#include <random>

#include "route/account.hpp"
#include "route/joint_choice.hpp"
#include "route/policy.hpp"

namespace fftlift::test {
namespace {

constexpr std::size_t gpu_way = 1;

Learner learner_of(std::size_t ways, double shape_seconds) {
  Learner learner;
  for (std::size_t way = 0; way < ways; ++way) learner.add_way({0, 0, shape_seconds});
  return learner;
}

struct Simulation {
  // Returns the mean time of a call.
  double run(int calls, const std::function<double(std::size_t way)>& seconds_on) {
    double total = 0;
    for (int call = 0; call < calls; ++call) {
      last = learner.choose();
      const bool pinning = last.way == gpu_way && staged_calls > 0;
      const double seconds = seconds_on(last.way) * (pinning ? 4 : 1) * noise(random);
      total += seconds;
      staged_calls -= pinning ? 1 : 0;
      learner.record(last, seconds, pinning);
      for (std::size_t way = 1; way < ways; ++way) {
        if (!learner.wants_preparing(way)) continue;
        learner.begin_preparing(way);
        learner.prepared(way);
      }
    }
    return total / calls;
  }
  double run(int calls, double cpu, const std::function<double()>& gpu) {
    return run(calls, [&](std::size_t way) { return way == own_way ? cpu : gpu(); });
  }
  double run(int calls, double cpu, double gpu) {
    return run(calls, cpu, [gpu] { return gpu; });
  }

  std::size_t ways = 2;
  Learner learner = learner_of(ways, 0.05);
  Decision last{};
  int staged_calls = 0;
  std::mt19937 random{1};
  std::uniform_real_distribution<double> noise{0.95, 1.05};
};

TEST(Learner, EndsWithinThreePercentOfTheFasterWay) {
  for (const double ratio : {0.02, 0.3, 0.8, 1.0, 1.1, 2.0, 30.0}) {
    Simulation simulation;
    simulation.run(200, 1e-3, ratio * 1e-3);
    EXPECT_LT(simulation.run(20000, 1e-3, ratio * 1e-3), 1.03e-3 * std::min(ratio, 1.0)) << ratio;
  }
}

TEST(Learner, FindsTheFastestOfFourWaysAndFollowsAChange) {
  std::array seconds{0.2e-3, 0.5e-3, 1e-3, 3e-3};
  const auto seconds_on = [&](std::size_t way) { return seconds.at(way); };
  Simulation simulation{seconds.size()};
  do {
    simulation.run(12000, seconds_on);
    EXPECT_LT(simulation.run(3000, seconds_on), 1.05 * 0.2e-3);
  } while (std::next_permutation(seconds.begin(), seconds.end()));
}

// As when new arrays, which the GPU must stage, give way to ones that stay.
TEST(Learner, ACloseLoserDoesNotWaitBehindAHopelessOne) {
  std::array seconds{100e-3, 2e-3, 2.2e-3};
  const auto seconds_on = [&](std::size_t way) { return seconds.at(way); };
  Simulation simulation{seconds.size()};
  simulation.run(2000, seconds_on);
  seconds[2] = 0.6e-3;
  simulation.run(300, seconds_on);
  EXPECT_LT(simulation.run(100, seconds_on), 0.7e-3);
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
  simulation.learner.record({gpu_way, Reason::faster}, 0.1);
  EXPECT_LT(simulation.run(100, 1e-3, 0.5e-3), 0.55e-3);
}

TEST(Learner, JudgesTheGpuByItsTimeOnPinnedArrays) {
  Simulation simulation;
  simulation.staged_calls = 6;
  simulation.run(70, 1e-3, 0.5e-3);
  EXPECT_EQ(simulation.last.way, gpu_way);
  EXPECT_EQ(simulation.last.reason, Reason::faster);
}

TEST(Learner, GivesUpOnWhatNoGpuCouldBeat) {
  Simulation simulation;
  simulation.run(10, 3e-6, 1e-6);
  EXPECT_EQ(simulation.learner.settled(), own_way);
}

TEST(Learner, WaitsTwiceAsLongAfterEachRefusal) {
  Learner learner = learner_of(2, 4);
  for (const int calls : {4, 8, 16}) {
    for (int call = 0; call < calls; ++call) {
      ASSERT_FALSE(learner.wants_preparing(gpu_way));
      learner.record(learner.choose(), 1);
    }
    ASSERT_TRUE(learner.wants_preparing(gpu_way));
    learner.begin_preparing(gpu_way);
    EXPECT_EQ(learner.choose().reason, Reason::starting);
    learner.unprepared(gpu_way, Reason::out_of_memory);
    EXPECT_EQ(learner.choose().reason, Reason::out_of_memory);
  }
}

TEST(Learner, AHopelessWayGetsTwoCalls) {
  Simulation simulation;
  simulation.staged_calls = 100;
  simulation.run(300, 1e-3, 20e-3);
  EXPECT_EQ(simulation.staged_calls, 98);
}

TEST(Learner, PinningDoesNotEndTheTrialOfShortCalls) {
  Simulation simulation;
  simulation.staged_calls = 3;
  simulation.run(600, 90e-6, [&] { return simulation.staged_calls > 0 ? 300e-6 : 50e-6; });
  EXPECT_EQ(simulation.last.way, gpu_way);
  EXPECT_EQ(simulation.last.reason, Reason::faster);
}

TEST(Learner, BeginsNoTrialThatTheAccountCannotPay) {
  Learner learner = learner_of(2, 0);
  learner.record(learner.choose(), 1);
  learner.trust(1);
  EXPECT_EQ(learner.choose(0.2).way, own_way);
  EXPECT_EQ(learner.choose(0.3).way, 1U);
}

// With no cores to save anything, the account is in debt once the GPU has started.
TEST(Learner, AWayThatWasPaidForGetsItsFirstTrial) {
  Learner learner;
  learner.add_way({});
  learner.add_way({}, 0.1);
  learner.record(learner.choose(), 1);
  learner.trust(1);
  EXPECT_EQ(learner.choose(-0.15).way, 1U);
}

// The second way stands for our kernels, and the third for a GPU.
TEST(Learner, SettlesOnTheFasterWayForCallsTooShortToTime) {
  const auto settled_at = [](double own, double kernels) {
    Simulation simulation{3, Learner()};
    for (const StartThresholds& thresholds : {StartThresholds{}, cpu_thresholds, gpu_thresholds(1)})
      simulation.learner.add_way(thresholds, thresholds.total_seconds > 0 ? 30e-6 : 3e-6);
    simulation.run(2000, [&](std::size_t way) { return way == own_way ? own : kernels; });
    return simulation.learner.settled();
  };
  EXPECT_EQ(settled_at(1e-6, 0.5e-6), own_way);
  EXPECT_EQ(settled_at(3e-6, 2e-6), 1U);
  EXPECT_EQ(settled_at(3e-6, 4e-6), own_way);
  EXPECT_EQ(settled_at(30e-6, 8e-6), 1U);
  EXPECT_FALSE(settled_at(30e-6, 15e-6));
}

TEST(Learner, DoesNotJudgeTheOwnLibraryByItsFirstCall) {
  Learner learner;
  learner.add_way({});
  learner.add_way(cpu_thresholds, 1);
  learner.record(learner.choose(), 1.9);
  EXPECT_FALSE(learner.wants_preparing(1));
  learner.record(learner.choose(), 1);
  EXPECT_TRUE(learner.wants_preparing(1));
  EXPECT_EQ(learner.seconds_of(own_way), 1);
}

TEST(Learner, PreparesNoWayThatWouldSaveNothing) {
  for (const double expected : {0.5, 2.5}) {
    Learner learner;
    learner.add_way({});
    learner.add_way({0, 0, 10}, expected);
    for (int call = 0; call < 100; ++call) learner.record(learner.choose(), 1);
    EXPECT_EQ(learner.wants_preparing(1), expected < 1);
  }
}

TEST(Learner, TimesTheOwnLibraryAtOnceUnlessItCannotBeAsFast) {
  for (const double least_of_own : {0.5, 2.0}) {
    Learner learner;
    learner.add_way({}, least_of_own);
    learner.add_way({});
    learner.trust(1);
    int calls_on_own = 0;
    for (int call = 0; call < 8; ++call) {
      const Decision decision = learner.choose(0);
      calls_on_own += decision.way == own_way ? 1 : 0;
      if (decision.way != own_way) learner.guess_own(2);
      learner.record(decision, decision.way == own_way ? 1.2 * least_of_own : 1);
    }
    EXPECT_EQ(calls_on_own, least_of_own < 1 ? 6 : 0);
  }
}

// All ranks wait for each one's trials, so these may cost 1 % in all.
TEST(Learner, RanksComeToTryLosersLessOften) {
  Simulation simulation{2, Learner(16)};
  for (int way = 0; way < 2; ++way) simulation.learner.add_way({});
  simulation.noise = decltype(simulation.noise)(1, 1);
  simulation.run(5000, 1e-3, 2e-3);
  const double loss = simulation.run(50000, 1e-3, 2e-3) / 1e-3 - 1;
  EXPECT_GT(loss, 0);
  EXPECT_LT(16 * loss, 0.011);
}

TEST(Learner, RanksTryAClearLoserSeldomFromTheStart) {
  Simulation simulation{2, Learner(16)};
  for (int way = 0; way < 2; ++way) simulation.learner.add_way({});
  simulation.noise = decltype(simulation.noise)(1, 1);
  simulation.run(20, 30e-3, 8e-3);
  EXPECT_LT(16 * (simulation.run(1500, 30e-3, 8e-3) / 8e-3 - 1), 0.011);
}

TEST(Learner, PreparesNoWayThatIsTooCrowdedToGain) {
  for (const int sharers : {1, 16}) {
    Learner learner;
    learner.add_way({});
    learner.add_way({0, 0, 0.01}, 0.1e-3);
    learner.share(1, sharers);
    for (int call = 0; call < 100; ++call) learner.record(learner.choose(), 1e-3);
    EXPECT_EQ(learner.wants_preparing(1), sharers == 1);
  }
}

TEST(Account, StartsAWayOnceItWouldHavePaidAndCanBePaidFor) {
  const StartThresholds gpu = gpu_thresholds(16);
  Account account(Account::usual_share);
  EXPECT_FALSE(account.should_start(gpu, {}, 1e6, true));
  account.forgo(2, gpu.total_seconds, 0);
  EXPECT_FALSE(account.should_start(gpu, {}, 5, true));
  EXPECT_TRUE(account.should_start(gpu, {}, 1.76, false));
  account.save(gpu.price);
  EXPECT_FALSE(account.should_start(gpu, {}, 0.1, true));
  account.save(gpu.price);
  EXPECT_TRUE(account.should_start(gpu, {}, 0.1, true));
  account.pay(gpu.price);
  EXPECT_FALSE(account.should_start(gpu, {}, 0.1, true));
}

TEST(JointChoice, TriesBothThenKeepsTheFasterAndFollowsAChange) {
  JointChoice choice(false);
  std::array seconds{1e-3, 2e-3};
  int messages = 0;
  double saved = 0;
  const auto mean_of = [&](int calls) {
    double total = 0;
    for (int call = 0; call < calls; ++call) {
      const double taken = seconds.at(choice.steps_are_next() ? 1 : 0);
      total += taken;
      saved += choice.record(taken, [&](double own) { return ++messages, own; });
    }
    return total / calls;
  };
  const double first = mean_of(1000);
  EXPECT_LT(first, 1.02e-3);
  EXPECT_NEAR(saved, 1000 * (1e-3 - first), 1e-9);
  EXPECT_LT(messages, 100);
  seconds[1] = 0.5e-3;
  mean_of(1000);
  EXPECT_LT(mean_of(1000), 0.51e-3);
}

TEST(JointChoice, RanksWithDifferentTimesAskForTheSameMessagesAndWays) {
  std::mt19937 random(1);  // NOLINT(cert-msc*): a test must repeat.
  std::uniform_real_distribution<double> times(0.5e-3, 1.5e-3);
  std::array ranks{JointChoice(true), JointChoice(true)};
  int on_steps = 0;
  for (int call = 0; call < 5000; ++call) {
    ASSERT_EQ(ranks[0].steps_are_next(), ranks[1].steps_are_next());
    on_steps += ranks[0].steps_are_next() ? 1 : 0;
    std::optional<double> agreed;
    int messages = 0;
    for (JointChoice& rank : ranks) {
      rank.record(times(random), [&](double own) {
        ++messages;
        return *(agreed = agreed.value_or(own));
      });
    }
    ASSERT_NE(messages, 1);
  }
  EXPECT_GT(on_steps, 0);
  EXPECT_LT(on_steps, 5000);
}

TEST(Policy, ASolveStartsAWayOnlyForWorkThatPaysForIt) {
  EXPECT_EQ(choose_by_estimates({{1.0}, {0.1, 0.4}}, 0).decision.way, 1U);
  EXPECT_EQ(choose_by_estimates({{1e-3}, {1e-3, 0.4}}, 1e6).decision.reason, Reason::small);
  double forgone = 0;
  int on_cpu = 0;
  for (Reckoning next;
       (next = choose_by_estimates({{0.13}, {0.01, 0.4}}, forgone)).decision.way == own_way;
       ++on_cpu) {
    ASSERT_EQ(next.decision.reason, Reason::warming_up);
    forgone += next.forgone;
  }
  EXPECT_EQ(on_cpu, 3);
  // The fastest way need not be the last.
  EXPECT_EQ(choose_by_estimates({{1.0}, {0.1, 0.4}, {0.5, 0}}, 0).decision.way, 1U);
}

TEST(Policy, SlabsAreSplitOnlyWhereAnotherWayMayGain) {
  EXPECT_TRUE(local_steps_may_gain(RouteMode::automatic, 1 << 14));
  EXPECT_FALSE(local_steps_may_gain(RouteMode::automatic, (1 << 14) - 1));
  EXPECT_FALSE(local_steps_may_gain(RouteMode::cpu, 1e9));
  EXPECT_TRUE(local_steps_may_gain(RouteMode::gpu, 1));
}

TEST(Learner, ANarrowLeadMustShowInTheFastestCallsToo) {
  for (const double slowed : {1.3e-3, 2e-3}) {
    Learner learner;
    learner.add_way({});
    learner.add_way({});
    learner.trust(1);
    learner.record({own_way, Reason::faster}, 1e-3);
    learner.record({1, Reason::faster}, 1.1e-3);
    for (int call = 0; call < 40; ++call) learner.record({own_way, Reason::faster}, slowed);
    EXPECT_EQ(learner.choose(0).way, slowed < 1.5e-3 ? own_way : 1);
  }
}

TEST(Learner, LeavesOnlyTheShortCallsOfAKnownWinnerUntimed) {
  for (const double seconds : {30e-6, 1e-3}) {
    Learner learner;
    learner.add_way({});
    const Decision winner{own_way, Reason::faster};
    learner.record(winner, seconds);
    EXPECT_EQ(learner.calls_to_leave_untimed(winner), 0);
    for (int call = 0; call < 30; ++call) learner.record(winner, seconds);
    EXPECT_NEAR(learner.calls_to_leave_untimed(winner), seconds < 1e-4 ? 9.5 : 0, 0.5);
    EXPECT_EQ(learner.calls_to_leave_untimed({own_way, Reason::trial}), 0);
  }
}

}  // namespace
}  // namespace fftlift::test
