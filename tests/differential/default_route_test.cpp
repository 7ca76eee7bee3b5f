// With default settings, a job gets what it would alone: its memory, modes, signals and cores.
#include <cfenv>
#include <csignal>
#include <future>

#include "base/cores.hpp"
#include "differential/libraries.hpp"

namespace fftlift::test {
namespace {

struct Library {
  std::string files;  // These are preloaded.
  std::string interface;
};
const Library fftw3{"libfftw3.so.3", "fftw3"};

std::vector<Library> all_libraries() {
  std::vector<Library> all{fftw3};
  if (has_fftw2()) all.push_back({"libfftw.so.2", "f77"});
  if (test_mkls().empty()) return all;
  all.push_back({test_mkls().back().runtime, "dfti"});
  all.push_back({test_mkls().front().runtime, "fftw3"});
  return all;
}

struct Runs {
  Outcome alone, lifted;
};

// The cores then count as idle, whatever other tests are running.
constexpr const char* with_idle_cores = "FFTLIFT_THREADS=16 ";

Runs run_both(const Library& library, const std::string& habit,
              const std::string& settings = with_idle_cores) {
  const auto start = [&](const std::string& ours) {
    return std::async(std::launch::async, run,
                      "unset FFTLIFT_ROUTE GLIBC_TUNABLES; " + settings +
                          " CUDA_VISIBLE_DEVICES= MKL_THREADING_LAYER=sequential timeout -s KILL "
                          "100 env LD_PRELOAD=" +
                          ours + library.files + " " + program("tests/job_caller") + " " +
                          library.interface + " " + habit);
  };
  auto alone = start("");
  auto lifted = start(all_of_fftlift() + ":" + program("lib/libfftlift_fftw2.so") + ":");
  return {alone.get(), lifted.get()};
}

class DefaultRoute : public testing::Test {
 protected:
  void SetUp() override {
    if (backend() != Backend::cpu) GTEST_SKIP() << "needs no device";
    if (usable_cores(1) < 2) GTEST_SKIP() << "needs two cores";
  }

  static void expect_same_on_idle_cores(const Library& library, const std::string& habit,
                                        const std::string& part) {
    SCOPED_TRACE(library.files + " " + library.interface + " " + habit);
    const auto [alone, lifted] = run_both(library, habit);
    EXPECT_TRUE(has(alone.out, part)) << alone.out << alone.err;
    // Some algorithms multiply twiddle factors together, which rounds whatever the data.
    const std::string rounded = "zeros: flags 20";
    const std::string expected = alone.out.rfind(rounded, 0) == 0
                                     ? "zeros: flags 0" + alone.out.substr(rounded.size())
                                     : alone.out;
    EXPECT_EQ(lifted.out + lifted.err, expected + alone.err);
    EXPECT_EQ(lifted.status, 0);
    EXPECT_TRUE(has(lifted.report, "idle_cores")) << lifted.report;
  }

  // Returns the share of the allowance that was used.
  static double expect_peak_within_bound(const Runs& runs) {
    EXPECT_EQ(runs.alone.status, 0) << runs.alone.err;
    EXPECT_EQ(runs.lifted.status, 0) << runs.lifted.err;
    const double peak = runs.alone.printed("peak");
    const double allowed = peak / 10 + 4 * runs.alone.printed("array");
    EXPECT_LE(runs.lifted.printed("peak"), peak + allowed) << "alone: " << peak;
    return (runs.lifted.printed("peak") - peak) / allowed;
  }
};

bool kept_arrays(const Outcome& outcome) { return has(outcome.report, "kept for reuse"); }

TEST_F(DefaultRoute, KeepsTheCallersModesAndRaisesItsFlags) {
  for (const Library& library : all_libraries())
    expect_same_on_idle_cores(library, "flags", "rounds up 1");
}

TEST_F(DefaultRoute, TrapsWhereTheOwnLibraryWould) {
  for (const Library& library : all_libraries()) {
    for (const int traps : {FE_OVERFLOW | FE_INVALID | FE_DIVBYZERO, FE_INVALID})
      expect_same_on_idle_cores(library, "trap " + std::to_string(traps), "no trap\ntrap");
  }
  const auto [alone, lifted] = run_both(fftw3, "trap " + std::to_string(FE_UNDERFLOW));
  EXPECT_EQ(lifted.out, alone.out);
  EXPECT_TRUE(has(lifted.report, "may_trap")) << lifted.report;
}

TEST_F(DefaultRoute, ThreadsFollowTheAffinity) {
  for (const Library& library : all_libraries())
    expect_same_on_idle_cores(library, "bind", "0 elsewhere\n0 elsewhere\n0 elsewhere\n");
}

TEST_F(DefaultRoute, NoCallWaitsForThePlanner) {
  expect_same_on_idle_cores(fftw3, "planner", "done");
}

TEST_F(DefaultRoute, OnlyASignalWithAHandlerIsHeldBack) {
  const Runs killed = run_both(fftw3, "signal 0");
  EXPECT_EQ(killed.lifted.status, 128 + SIGTERM);
  EXPECT_FALSE(has(killed.lifted.err, "held"));
  const Runs handled = run_both(fftw3, "signal 1");
  EXPECT_EQ(handled.lifted.out, "handled 1\n");
  EXPECT_TRUE(has(handled.lifted.err, "held"));
}

TEST_F(DefaultRoute, LaterAllocationsCostWhatTheyDoAlone) {
  for (const std::string habit : {"grow", "zeros", "turns", "phase"}) {
    SCOPED_TRACE(habit);
    const Runs large = run_both(fftw3, habit + " 32", "");
    EXPECT_LE(large.lifted.printed("peak"), large.alone.printed("peak") + 12);
    const Runs small = run_both(fftw3, habit + " 11", "");
    expect_peak_within_bound(small);
    EXPECT_LE(small.lifted.printed("faults"), small.alone.printed("faults"));
  }
  const Runs limited = run_both(fftw3, "phase 11", "ulimit -v 560000;");
  EXPECT_EQ(limited.alone.status, 0);
  EXPECT_EQ(limited.lifted.status, 0) << limited.lifted.err;
}

// In this job our blocks trap free pages in the arenas of several threads.
TEST_F(DefaultRoute, FreePagesGoBackBeforeTheyRaiseThePeak) {
  expect_peak_within_bound(run_both(fftw3, "mix 54", ""));
}

// Most of a job's time is its two seconds of sleep, so several run at once.
TEST_F(DefaultRoute, RandomJobsStayWithinTheirMemory) {
  const std::vector<Library> libraries = all_libraries();
  const auto seeds = static_cast<std::size_t>(trials_or(8));
  double most_of_allowance = 0;
  double most_kept = 0;
  std::size_t with_shelf = 0;
  std::size_t with_cores = 0;
  for (std::size_t first = 0; first < seeds; first += 8) {
    std::vector<std::future<Runs>> jobs;
    for (std::size_t seed = first; seed < std::min(first + 8, seeds); ++seed) {
      jobs.push_back(std::async(std::launch::async, run_both, libraries[seed % libraries.size()],
                                "mix " + std::to_string(seed),
                                seed % 3 > 0 ? with_idle_cores : ""));
    }
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      SCOPED_TRACE("seed " + std::to_string(first + job));
      const Runs runs = jobs[job].get();
      most_of_allowance = std::max(most_of_allowance, expect_peak_within_bound(runs));
      const double kept = runs.lifted.printed("kept") - runs.alone.printed("kept");
      EXPECT_LE(kept, 32);
      most_kept = std::max(most_kept, kept);
      with_shelf += kept_arrays(runs.lifted) ? 1U : 0U;
      with_cores += has(runs.lifted.report, "idle_cores") ? 1U : 0U;
    }
  }
  EXPECT_GE(with_cores, seeds / 2);
  std::printf(
      "%zu jobs, %zu with kept arrays: at most %.0f %% of the peak's allowance, and %.1f "
      "MiB more at the end\n",
      seeds, with_shelf, 100 * most_of_allowance, most_kept);
}

}  // namespace
}  // namespace fftlift::test
