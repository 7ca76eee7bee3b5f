// Several engines or nodes in this process stand for the processes of a machine, on a board of the
// test's own.
#include <gtest/gtest.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#include <deque>

#include "base/clock.hpp"
#include "engine/rig.hpp"
#include "support/backend.hpp"
#include "ways/gpu/gpu.hpp"

namespace fftlift::test {
namespace {

class SharedGpu : public testing::Test {
 protected:
  void TearDown() override { EXPECT_LT(shmget(key, 0, 0), 0) << "the board was left behind"; }

  Surroundings around(const std::string& card, pid_t launcher) const {
    return {[card] { return std::vector{card}; }, [launcher] { return launcher; }, key};
  }
  static Settings of_rank(int rank, int ranks, Settings settings = automatic_settings()) {
    settings.local_rank = rank;
    settings.local_ranks = ranks;
    return settings;
  }

  const key_t key = static_cast<key_t>(0x54000000 + getpid());
};

// Half a second of calls that a GPU of its own would do in a fifth of the time.
struct Member {
  Member(Settings its_settings, Surroundings surroundings, double on_core)
      : settings(std::move(its_settings)), node(settings, std::move(surroundings)) {
    account.forgo(static_cast<int>(0.5 / on_core), on_core, on_core / 5);
  }
  Seat seat_at(double time) { return node.seat(account, time, true); }

  const Settings settings;
  Account account{0};
  Node node;
};

TEST_F(SharedGpu, RanksThatHaveNotComeYetAreCounted) {
  Member first(of_rank(0, 8), around("a", 1), 50e-3);
  EXPECT_EQ(first.seat_at(100).share_of_gain > 0 ? first.seat_at(100).sharers : 0, 8);
  const Seat later = first.seat_at(103);
  EXPECT_EQ(later.sharers, 1);
  EXPECT_EQ(later.absent, 7);
}

TEST_F(SharedGpu, UnrelatedJobsSeeEachOtherOnTheSameCardOnly) {
  Member first(of_rank(0, 1), around("a", 1), 0.2e-3);
  Member second(of_rank(0, 1), around("a", 2), 0.2e-3);
  Member elsewhere(of_rank(0, 1), around("b", 3), 0.2e-3);
  EXPECT_TRUE(first.seat_at(100).is_ours);
  first.node.start(100);
  EXPECT_FALSE(second.seat_at(100).is_ours);
  EXPECT_TRUE(elsewhere.seat_at(100).is_ours);
  EXPECT_TRUE(second.seat_at(200).is_ours) << "the first has been silent for long";
  first.seat_at(200);
  EXPECT_FALSE(second.seat_at(200).is_ours);
  first.node.leave();
  EXPECT_TRUE(second.seat_at(200).is_ours);
}

TEST_F(SharedGpu, AKilledProcessLosesItsSeatAtOnce) {
  if (fork() == 0) {
    Member doomed(of_rank(0, 1), around("a", 1), 0.2e-3);
    doomed.seat_at(100);
    doomed.node.start(100);
    raise(SIGKILL);
  }
  wait(nullptr);
  ASSERT_GE(shmget(key, 0, 0), 0);
  EXPECT_TRUE(Member(of_rank(0, 1), around("a", 2), 0.2e-3).seat_at(100).is_ours);
}

TEST_F(SharedGpu, ARankWithACardOfItsOwnGetsAllOfItsMemory) {
  FFTLIFT_STAND_IN_ONLY();
  const auto room_of_last = [&](int started, int local_gpus, bool own_cards) {
    std::deque<Rig> ranks;
    std::size_t room = 0;
    for (int rank = 0; rank < started; ++rank) {
      Settings settings = of_rank(rank, 4, device_settings());
      settings.local_gpus = local_gpus;
      ranks
          .emplace_back(settings, StartThresholds{}, Allowance{},
                        around(own_cards ? std::to_string(rank) : "a", 1))
          .engine.gpu()
          .with_executor("", [&](Executor& executor) { room = executor.capacity().bytes; });
    }
    return static_cast<double>(room) / static_cast<double>(ranks.back().stand_in.capacity);
  };
  EXPECT_NEAR(room_of_last(1, 0, false), 0.75 / 4, 0.01);
  EXPECT_NEAR(room_of_last(4, 0, false), 0.75 / 4, 0.01);
  EXPECT_NEAR(room_of_last(1, 4, true), 0.75, 0.01);
  EXPECT_NEAR(room_of_last(4, 0, true), 0.75, 0.01);
}

// The stand-in is slow, but the choice to start it goes by the bytes alone.
TEST_F(SharedGpu, ARankOfAFullNodeLeavesTheGpuAloneWhereOneProcessStartsIt) {
  FFTLIFT_STAND_IN_ONLY();
  Sample sample(dense_problem(Kind::c2c, {160, 160}));
  for (const int ranks : {1, 100}) {
    Rig rig(of_rank(0, ranks), {0, 0.03, 0}, {}, around("a", 1));
    const auto plan = rig.plan(sample);
    const Account& account = rig.engine.router().account;
    while (!rig.engine.gpu().was_asked_for() && account.demand().forgone_with(1) < 0.1) {
      sample.restore();
      plan->execute(sample.arrays());
    }
    EXPECT_EQ(rig.engine.gpu().was_asked_for(), ranks == 1);
  }
}

TEST_F(SharedGpu, OnlyARankThatIsAloneOnACardMayLockOthersOut) {
  FFTLIFT_STAND_IN_ONLY();
  for (const bool shares : {false, true}) {
    Member other(of_rank(1, 2), around(shares ? "a" : "b", 1), 1e-3);
    other.seat_at(now());
    Rig rig(of_rank(0, 2), {}, {}, around("a", 1));
    rig.engine.gpu().with_executor("", [](Executor&) {});
    EXPECT_EQ(rig.stand_in.could_lock_out_others, !shares);
  }
}

TEST_F(SharedGpu, ASolveIsDearerOnACardThatRanksShare) {
  const SolveSize size{1e6};
  const Estimate alone = Rig(of_rank(0, 1)).engine.gpu().estimate(size);
  const Estimate shared = Rig(of_rank(0, 16)).engine.gpu().estimate(size);
  EXPECT_GT(shared.seconds, 16 * alone.seconds);
  EXPECT_GT(shared.price, 4);
}

}  // namespace
}  // namespace fftlift::test
