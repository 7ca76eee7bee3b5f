#include "engine/planner.hpp"

#include <algorithm>
#include <tuple>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/guest.hpp"

namespace fftlift {
namespace {

int rigour_of(unsigned flags) {
  if ((flags & flag::estimate) != 0) return 0;
  if ((flags & flag::exhaustive) != 0) return 3;
  return (flags & flag::patient) != 0 ? 2 : 1;
}

std::unique_ptr<Plan> plan_on_fftw(const Fftw& fftw, const PlanRequest& request,
                                   const Arrays& arrays) {
  auto plan = std::make_unique<Plan>(fftw, nullptr);
  if (HalvedReal::suits(request.problem)) {
    plan->halved = std::make_unique<HalvedReal>(request.problem);
    std::tie(plan->handle, plan->second_handle) = plan->halved->plan(fftw, arrays, request.flags);
  } else {
    plan->handle = fftw.plan(request.problem, arrays, request.flags);
    if (Extras::are_needed(request.problem))
      plan->extras = std::make_unique<Extras>(request.problem);
  }
  return plan;
}

std::uintptr_t offset_between(const void* real, const void* imaginary) {
  if (imaginary == nullptr) return 0;
  return reinterpret_cast<std::uintptr_t>(imaginary) - reinterpret_cast<std::uintptr_t>(real);
}

}  // namespace

// FFTW does not say what a plan holds. Most of it is twiddle tables, about one for each dimension.
std::size_t Planner::estimated_bytes(const Problem& problem) {
  std::size_t bytes = 8 * kibibyte;
  for (const Dim& dim : problem.dims) {
    bytes += static_cast<std::size_t>(dim.n) * 4 * real_bytes(problem.precision);
  }
  return bytes;
}

Planner::Planner(Precision precision, const Settings& settings, const StartThresholds& thresholds,
                 Statistics& statistics)
    : precision_(precision),
      settings_(settings),
      statistics_(statistics),
      library_(open_fftw(precision, settings.fftw_location)),
      fftw_(precision, library_),
      transforms_(settings, thresholds, statistics) {}

std::unique_ptr<Plan> Planner::plan(Problem problem, const Arrays& arrays, unsigned flags) {
  const std::lock_guard lock(mutex_);
  PlanRequest request = request_for(std::move(problem), arrays, flags);
  auto idle = idle_.take(hash_of(request), [&](const auto& p) { return p->request == request; });
  const bool reusable = idle && (*idle)->rigour == (*idle)->transform->rigour;
  std::unique_ptr<Plan> plan = reusable ? std::move(*idle) : make_plan(std::move(request), arrays);
  if (!plan) return nullptr;
  plan->arrays = arrays;
  if (plan->transform->counters != nullptr) plan->transform->counters->count_plan();
  return plan;
}

PlanRequest Planner::request_for(Problem problem, const Arrays& arrays, unsigned flags) const {
  // A measured plan depends on timings, and its rounding errors with it.
  if (settings_.route == RouteMode::repeatable) flags = flag::estimated(flags);
  return {std::move(problem),
          flags,
          threads_,
          time_limit_,
          {fftw_.alignment_of(arrays.in), fftw_.alignment_of(arrays.out)},
          {offset_between(arrays.in, arrays.in_imag), offset_between(arrays.out, arrays.out_imag)}};
}

std::unique_ptr<Plan> Planner::make_plan(PlanRequest request, const Arrays& arrays) {
  const double start = now();
  auto plan = plan_on_fftw(fftw_, request, arrays);
  statistics_.count_planning(now() - start);
  if (plan->handle == nullptr) return nullptr;
  plan->transform = transforms_.find_or_make(request.problem, request.threads);
  plan->rigour = std::max(plan->transform->rigour.load(), rigour_of(request.flags));
  plan->transform->rigour = plan->rigour;
  plan->wisdom_changes = wisdom_changes_;
  plan->cleanups = cleanups_;
  plan->request = std::move(request);
  return plan;
}

void Planner::retire(std::unique_ptr<Plan> plan) {
  const std::lock_guard lock(mutex_);
  // A plan that outlived a cleanup points into freed memory, so FFTW must not see it again.
  if (!is_alive(*plan)) plan->handle = plan->second_handle = nullptr;
  if (plan->composite || plan->wisdom_changes != wisdom_changes_) return plan.reset();
  const std::size_t hash = hash_of(plan->request);
  const std::size_t bytes = estimated_bytes(plan->request.problem);
  if (bytes > most_idle_bytes) return plan.reset();
  idle_.trim_to(most_idle_bytes - bytes);
  idle_.insert(hash, std::move(plan), bytes);
}

void Planner::destroy_foreign(FftwPlan handle) {
  const std::lock_guard lock(mutex_);
  if (idle_.holds_any([&](const auto& plan) { return plan->handle == handle; })) {
    return warn("the program destroyed a plan twice; ignoring the second time");
  }
  fftw_.destroy_plan(handle);
}

std::unique_ptr<Plan> Planner::plan_own(const Problem& problem) {
  alignas(64) static std::array<std::byte, 128> untouched;
  const std::lock_guard lock(mutex_);
  if (threads_ > 1) thread_library_->plan_with_nthreads(1);
  FftwPlan handle = fftw_.plan(problem, {untouched.data(), untouched.data() + 64}, flag::estimate);
  if (threads_ > 1) thread_library_->plan_with_nthreads(threads_);
  if (handle == nullptr) throw Error("FFTW cannot plan a transform that fftlift needs");
  auto plan = wrap(handle);
  plan->request.problem = problem;
  return plan;
}

std::unique_ptr<Plan> Planner::wrap(FftwPlan handle) const {
  auto plan = std::make_unique<Plan>(fftw_, handle);
  plan->request.problem.precision = precision_;
  plan->request.problem.kind = Kind::r2r;  // As which FFTW runs any plan of its MPI library.
  plan->cleanups = cleanups_;
  return plan;
}

void Planner::destroy_own(std::unique_ptr<Plan> plan) {
  const std::lock_guard lock(mutex_);
  if (plan && !is_alive(*plan)) plan->handle = nullptr;
  plan.reset();
}

void Planner::execute_once(const Problem& problem, const Arrays& arrays) {
  FftwPlan handle =
      locked([&](const Fftw& fftw) { return fftw.plan(problem, arrays, flag::estimate); });
  if (handle == nullptr) throw Error("FFTW cannot plan a transform that fftlift needs");
  Extras::are_needed(problem) ? Extras(problem).execute(fftw_, handle, arrays)
                              : fftw_.execute(handle);
  destroy_foreign(handle);
}

void Planner::drop_idle_plans() {
  idle_.trim_to(0);
  ++wisdom_changes_;
}

void Planner::prepare_for_cleanup() {
  drop_idle_plans();
  ++cleanups_;
  threads_ = 1;
  time_limit_ = -1;
}

void Planner::cleanup() {
  const std::lock_guard lock(mutex_);
  prepare_for_cleanup();
  fftw_.cleanup();
}

void Planner::set_time_limit(double seconds) {
  const std::lock_guard lock(mutex_);
  time_limit_ = seconds;
  fftw_.set_timelimit(seconds);
}

const FftwThreads* Planner::thread_library() {
  if (!looked_for_threads_) {
    looked_for_threads_ = true;
    if (void* const library = open_fftw_threads(precision_, library_)) {
      thread_library_.emplace(precision_, library);
    } else {
      warn("cannot find FFTW's thread library beside FFTW; FFTW will use one thread");
    }
  }
  return thread_library_ ? &*thread_library_ : nullptr;
}

int Planner::init_threads() {
  const std::lock_guard lock(mutex_);
  const FftwThreads* const library = thread_library();
  threads_started_ = library == nullptr || library->init_threads() != 0;
  return threads_started_ ? 1 : 0;
}

void Planner::cleanup_threads() {
  const std::lock_guard lock(mutex_);
  if (!threads_started_ || !thread_library_) return cleanup();
  prepare_for_cleanup();
  thread_library_->cleanup_threads();
  threads_started_ = false;
}

void Planner::plan_with_threads(int threads) {
  const std::lock_guard lock(mutex_);
  const FftwThreads* const library = thread_library();
  if (library == nullptr) return;
  if (!threads_started_)
    prepare_for_cleanup();  // FFTW starts afresh when init_threads is left out.
  library->plan_with_nthreads(threads);
  threads_started_ = true;
  threads_ = std::max(threads, 1);
}

int Planner::planner_threads() {
  const std::lock_guard lock(mutex_);
  return threads_;
}

// Still of use for plans that FFTW makes without us, as its MPI library does.
void Planner::make_thread_safe() {
  const std::lock_guard lock(mutex_);
  const FftwThreads* const library = thread_library();
  if (library != nullptr && library->make_planner_thread_safe != nullptr) {
    library->make_planner_thread_safe();
  }
}

void Planner::set_thread_callback(void* loop, void* data) {
  const std::lock_guard lock(mutex_);
  const FftwThreads* const library = thread_library();
  if (library != nullptr && library->threads_set_callback != nullptr) {
    library->threads_set_callback(loop, data);
  }
}

void Planner::after_fork(bool in_child) {
  if (in_child) return reset_after_fork(mutex_);
  mutex_.unlock();
}

}  // namespace fftlift
