#include "frontends/reporter.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/clock.hpp"
#include "base/cores.hpp"
#include "base/error.hpp"
#include "base/guest.hpp"
#include "base/threads.hpp"
#include "report/report.hpp"
#include "ways/gpu/gpu.hpp"

namespace fftlift {
namespace {

// A program that sets the variable itself means the folder of its first call.
__attribute__((constructor)) void fix_report_folder() {
  if (std::getenv("FFTLIFT_REPORT") != nullptr) first_folder();
}

CoreLimit core_limit_of(const Settings& settings, int most_threads) {
  if (most_threads > 1 || settings.route != RouteMode::automatic || settings.threads ||
      cores_for_each_rank(settings.local_ranks) == 1)
    return CoreLimit::none;
  if (usable_cores(settings.local_ranks) == 1) return CoreLimit::binding;
  return settings.programs_threads == 1 ? CoreLimit::thread_variables : CoreLimit::none;
}

}  // namespace

// It outlives the destructors of static objects.
const std::string& first_folder() {
  static const auto* const folder = [] {
    const std::unique_ptr<char, void (*)(void*)> path(getcwd(nullptr, 0), std::free);
    return new std::string(path ? path.get() + std::string("/") : "");
  }();
  return *folder;
}

Reporter::Reporter(Engine& engine) : engine_(engine) {
  if (engine.settings().reporting()) first_folder();
  if (!engine.settings().report_file.empty())
    engine.router().after_counting = [this](double time) { write_if_due(time); };
}

// The file is then behind by a tenth of the run at most, or by a minute.
void Reporter::write_if_due(double time) {
  constexpr double share_for_writing = 0.002;
  if (time < next_write_.load(std::memory_order_relaxed)) return;
  run_shielded(Span::open, [&] {
    const CallerStateGuard guard;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || has_ended_ || time < next_write_) return;
    if (first_write_ == 0) first_write_ = time;
    write(false);
    const double cost = now() - time;
    engine_.count_cost(cost);
    next_write_ = time + std::clamp(std::max((time - first_write_) / 10, cost / share_for_writing),
                                    0.5, 60.0);
  });
}

void Reporter::write_last() {
  if (!engine_.settings().reporting()) return;
  const CallerStateGuard guard;
  const std::unique_lock lock(mutex_, deadline_in(2));
  if (lock) has_ended_ = true;
  write(true);
}

void Reporter::write(bool is_complete) const {
  try {
    Summary summary = engine_.summary();
    summary.is_complete = is_complete;
    summary.launch_seconds = seconds_to_launch(engine_.settings());
    summary.core_limit = core_limit_of(engine_.settings(), summary.most_threads);
    if (summary.device.empty() && !engine_.gpu().may_be_present()) say_there_is_no_gpu(summary);
    write_report(summary, engine_.settings(), forked_, first_folder());
  } catch (const std::exception& error) {
    if (is_complete) warn(std::string("cannot write the report: ") + error.what());
  }
}

void Reporter::after_fork_in_child() {
  reset_after_fork(mutex_);
  forked_ = true;
  next_write_ = first_write_ = 0;
}

}  // namespace fftlift
