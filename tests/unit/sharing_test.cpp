// Processes that share a GPU, with made-up times.
#include "route/sharing.hpp"

#include <gtest/gtest.h>

#include "route/account.hpp"

namespace fftlift::test {
namespace {

// Of a process that is four fifths transforms, each of which takes so long on its core and on a GPU
// of its own.
Claim claim_of(std::uint64_t job, double on_core, double on_gpu, double busy = 0.8) {
  Account account(0);
  account.forgo(static_cast<int>(busy / on_core), on_core, on_gpu);
  return {job, false, account.demand()};
}

std::vector<Claim> sixteen(bool are_ranks, double on_core, double on_gpu) {
  std::vector<Claim> claims;
  for (std::uint64_t process = 0; process < 16; ++process)
    claims.push_back(claim_of(are_ranks ? 0 : process, on_core, on_gpu));
  return claims;
}

int gainers_among(const std::vector<Claim>& claims) {
  int gainers = 0;
  for (std::size_t process = 0; process < claims.size(); ++process) {
    const Seat seat = seat_among(claims, process);
    gainers += seat.is_ours && seat.share_of_gain > 0 ? 1 : 0;
  }
  return gainers;
}

TEST(Sharing, AProcessAloneHasTheGpuAtTheUsualPrice) {
  const Seat seat = seat_among({claim_of(7, 1e-3, 0.1e-3)}, 0);
  EXPECT_TRUE(seat.is_ours);
  EXPECT_EQ(seat.sharers, 1);
  EXPECT_NEAR(seat.share_of_gain, 1, 1e-12);
  EXPECT_EQ(priced_for(gpu_thresholds(1), 1).price, gpu_thresholds(1).price);
  EXPECT_EQ(priced_for(gpu_thresholds(1), 1).total_seconds, gpu_thresholds(1).total_seconds);
}

TEST(Sharing, EqualRanksAllUseItOrNoneDoes) {
  EXPECT_EQ(gainers_among(sixteen(true, 20e-3, 0.87e-3)), 16);
  EXPECT_EQ(gainers_among(sixteen(true, 1.5e-3, 0.3e-3)), 0);
}

TEST(Sharing, AsManyUnrelatedJobsUseItAsGainMostTogether) {
  EXPECT_EQ(gainers_among(sixteen(false, 40e-3, 0.87e-3)), 16);
  const int some = gainers_among(sixteen(false, 1.5e-3, 0.3e-3));
  EXPECT_GE(some, 3);
  EXPECT_LE(some, 6);
}

TEST(Sharing, TheRanksThatHoldTheOthersUpGetIt) {
  std::vector<Claim> claims(16, claim_of(0, 1.5e-3, 0.3e-3, 0.1));
  claims[5] = claims[9] = claim_of(0, 1.5e-3, 0.3e-3);
  EXPECT_EQ(gainers_among(claims), 2);
  EXPECT_TRUE(seat_among(claims, 5).is_ours && seat_among(claims, 9).is_ours);
}

TEST(Sharing, ANewcomerCountsWhatItTakesFromThoseWhoHaveStarted) {
  std::vector<Claim> claims{claim_of(1, 0.25e-3, 0.05e-3), claim_of(2, 0.3e-3, 0.05e-3)};
  EXPECT_TRUE(seat_among(claims, 1).is_ours);
  claims[0].has_started = true;
  EXPECT_FALSE(seat_among(claims, 1).is_ours);
}

// The worst moment to end is just after the start, when nothing has been gained by it yet.
TEST(Sharing, RanksThatEndAsTheyStartItLoseUnderThreePercent) {
  for (const int ranks : {4, 16}) {
    for (const double gain_of_kernels : {1.0, 1.1, 2.5}) {
      constexpr double on_fftw = 30e-3;
      constexpr double other_work = on_fftw / 4;
      const double on_core = on_fftw / gain_of_kernels;
      Account account(Account::usual_share);
      double age = 0;
      double alone = 0;
      for (; !account.should_start(gpu_thresholds(1), {true, ranks}, age, false);
           age += on_core + other_work, alone += on_fftw + other_work) {
        ASSERT_LT(age, 400);
        account.save(on_fftw - on_core);
        account.forgo(1, on_core, 0.87e-3);
      }
      const double with_gpu =
          age + 0.15 + ranks * (seconds_to_start_a_context + seconds_to_end_a_context);
      EXPECT_LT(with_gpu, 1.03 * alone) << ranks << " ranks, " << gain_of_kernels;
    }
  }
}

TEST(Sharing, RanksThatMayYetComeRaiseThePrice) {
  Account account(0);
  account.forgo(1000, 10e-3, 1e-3);
  account.save(1);
  EXPECT_TRUE(account.should_start(gpu_thresholds(1), {true, 1, 0}, 1, false));
  EXPECT_FALSE(account.should_start(gpu_thresholds(1), {true, 1, 15}, 1, false));
  EXPECT_FALSE(account.should_start(gpu_thresholds(1), {false, 1, 0}, 1, false));
}

}  // namespace
}  // namespace fftlift::test
