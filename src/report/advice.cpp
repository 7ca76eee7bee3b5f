#include "report/report.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace fftlift {
namespace {

using Row = Summary::Row;

constexpr std::uint64_t fewest_calls_to_judge = 20;
constexpr double share_worth_advice = 0.05;
constexpr double share_worth_a_rewrite = 0.25;
constexpr std::int64_t least_points_for_two_cores = 1 << 14;
// An estimated plan has taken up to this many times as long as a measured one.
constexpr double worst_estimate = 5;

std::string percent(double share) { return with_decimals(100 * share, 0) + " %"; }

double seconds_for(const Summary& summary, Reason reason) {
  double seconds = 0;
  for (const Row& row : summary.rows) {
    for (const auto& route : row.routes) seconds += route.reason == reason ? route.seconds : 0;
  }
  return seconds;
}

bool is_transform(const Row& row, Kind kind) {
  return row.problem && row.operation == Operation::transform && row.problem->kind == kind;
}

// Real transforms there and back, of one shape, that are much of the run. A product comes back no
// more often than it goes, where a pseudo-spectral step returns with several derivatives.
bool has_way_back(const Row& forward, const Summary& summary) {
  if (!is_transform(forward, Kind::r2c) || forward.problem->dims.size() > 3) return false;
  const std::uint64_t calls = totals_of(forward).calls();
  return std::any_of(summary.rows.begin(), summary.rows.end(), [&](const Row& back) {
    if (!is_transform(back, Kind::c2r)) return false;
    const std::uint64_t back_calls = totals_of(back).calls();
    return back.problem->precision == forward.problem->precision &&
           shape_text(*back.problem) == shape_text(*forward.problem) &&
           std::min(calls, back_calls) >= fewest_calls_to_judge && back_calls <= calls + 1 &&
           calls <= 3 * back_calls &&
           totals_of(forward).seconds() + totals_of(back).seconds() >=
               share_worth_a_rewrite * summary.run_seconds;
  });
}

// Returns the seconds of those calls on the CPU that idle cores could have shared.
double seconds_worth_more_cores(const Summary& summary) {
  double seconds = 0;
  for (const Row& row : summary.rows) {
    if (row.problem && points_of(*row.problem) >= least_points_for_two_cores)
      seconds += totals_of(row).cpu_seconds;
  }
  return seconds;
}

std::string advice_on_planning(const Summary& summary, const Totals& totals) {
  const bool measures = std::any_of(summary.rows.begin(), summary.rows.end(),
                                    [](const Row& row) { return row.planning.rigour > 0; });
  if (!measures) return "Keeping plans and using them again would spare that";
  return summary.planning_seconds > (worst_estimate - 1) * totals.fft_seconds()
             ? "Saved wisdom would spare that, and so would FFTW_ESTIMATE in a run this short"
             : "Saved wisdom would spare that";
}

// Nobody knows how long the program's own solver would have taken.
bool has_taken_over(const Summary& summary) {
  return std::any_of(summary.handovers.begin(), summary.handovers.end(),
                     [](const Handover& each) { return each.reason.empty(); });
}

bool has_new_arrays(const Row& row) {
  const std::uint64_t calls = totals_of(row).gpu_calls;
  return row.problem && calls >= fewest_calls_to_judge && 4 * row.new_array_calls >= 3 * calls;
}

}  // namespace

// Alone, the run would have taken its own time and what was gained. Calls from several threads add
// up to more than they delay it.
Verdict verdict_on(const Summary& summary) {
  const Totals totals = totals_of(summary);
  const double rest = summary.run_seconds - totals.fft_seconds() - summary.exchange_seconds;
  // A program that calls only fftlift's own functions cannot run alone.
  const bool has_transforms =
      std::any_of(summary.rows.begin(), summary.rows.end(),
                  [](const Row& row) { return row.operation == Operation::transform; });
  if (!has_transforms || has_taken_over(summary) || rest <= 0 ||
      (!summary.gained_seconds && totals.gpu_calls > 0))
    return {};
  const double whole = summary.launch_seconds + summary.run_seconds + summary.exit_seconds;
  const double alone = whole + summary.gained_seconds.value_or(0);
  return {alone / whole, alone / std::min(summary.launch_seconds + rest, alone)};
}

std::vector<Advice> advice_for(const Summary& summary) {
  std::vector<Advice> advice;
  const Totals totals = totals_of(summary);
  if (totals.calls() == 0 || summary.run_seconds <= 0 || has_taken_over(summary)) return advice;
  const auto share = [&](double seconds) { return seconds / summary.run_seconds; };
  const auto first = [&](auto matches) {
    const auto found = std::find_if(summary.rows.begin(), summary.rows.end(), matches);
    return found != summary.rows.end() ? &*found : nullptr;
  };

  if (const Row* const row = first([&](const Row& r) {
        return has_new_arrays(r) && share(totals_of(r).seconds()) >= share_worth_advice;
      })) {
    advice.push_back(
        {"new_arrays", "the arrays of " + shape_text(*row->problem) +
                           " are new on nearly every call, so they cannot be pinned. "
                           "Allocating them once would make these calls several times faster"});
  }
  if (const Row* const row = first([&](const Row& r) { return has_way_back(r, summary); })) {
    advice.push_back(
        {"convolution", shape_text(*row->problem) +
                            " goes there and back. If that is a convolution with a fixed kernel, "
                            "fftlift's convolver does it in one call, and much faster"});
  }
  // The share goes by the time that the transforms would have taken alone.
  const double gained = std::max(0.0, summary.gained_seconds.value_or(0));
  if (totals.seconds() + gained < share_worth_advice * (summary.run_seconds + gained) &&
      totals.gpu_calls == 0) {
    advice.push_back(
        {"few_ffts", "FFTs are under 5 % of this run, so no FFT library can speed it up much"});
  }
  if (const double small = share(seconds_for(summary, Reason::small));
      small >= share_worth_advice) {
    advice.push_back({"small_transforms",
                      percent(small) + " of the run is transforms too small for a GPU. Only as "
                                       "large batches, through plan_many, could they gain"});
  }
  if (summary.core_limit != CoreLimit::none &&
      share(seconds_worth_more_cores(summary)) >= share_worth_a_rewrite) {
    advice.push_back(
        {"one_core",
         summary.core_limit == CoreLimit::binding
             ? "fftlift could use only one core, since the process is bound to it. If the job's "
               "other cores are idle, mpirun --bind-to none or srun --cpu-bind=none lets it use "
               "them"
             : "fftlift could use only one core, as OMP_NUM_THREADS or MKL_NUM_THREADS says. If "
               "the "
               "job's other cores are idle, FFTLIFT_THREADS lets it use them"});
  }
  if (summary.planning_seconds >
      std::max(totals.fft_seconds(), share_worth_advice * summary.run_seconds)) {
    advice.push_back({"planning", "FFTW's planner took longer than the transforms. " +
                                      advice_on_planning(summary, totals)});
  }
  return advice;
}

}  // namespace fftlift
