#include "ways/own/fftw_library.hpp"

#include <algorithm>
#include <array>

#include "ways/own/composed_plans.hpp"

namespace fftlift {
namespace {

class OwnFftwPlan final : public OwnPlan {
 public:
  OwnFftwPlan(FftwLibrary& owner, FftwPlan handle, Kind kind, bool split)
      : OwnPlan(owner), fftw_(owner.functions()), handle_(handle), kind_(kind), split_(split) {}

  // A plan that outlived a cleanup points into freed memory, so FFTW must not see it again.
  ~OwnFftwPlan() override {
    const std::lock_guard lock(library.mutex);
    if (is_alive()) fftw_.destroy_plan(handle_);
  }

  void execute(const Arrays& arrays) const override {
    fftw_.execute_on(handle_, kind_, split_, arrays);
  }
  void* handle() const override { return handle_; }
  Direct direct() const override { return split_ ? nullptr : fftw_.execute_for(kind_); }

 private:
  const Fftw& fftw_;
  void* const handle_;
  const Kind kind_;
  const bool split_;
};

std::unique_ptr<OwnPlan> needed(std::unique_ptr<OwnPlan> plan) {
  if (!plan) throw Error("FFTW cannot plan a transform that fftlift needs");
  return plan;
}

}  // namespace

FftwLibrary::FftwLibrary(Precision precision, const std::string& location)
    : precision_(precision), handle_(open_fftw(precision, location)), fftw_(precision, handle_) {}

std::unique_ptr<OwnPlan> FftwLibrary::own(FftwPlan handle, Kind kind, bool split) {
  return handle != nullptr ? std::make_unique<OwnFftwPlan>(*this, handle, kind, split) : nullptr;
}

std::unique_ptr<OwnPlan> FftwLibrary::plan(const Problem& problem, const Arrays& arrays,
                                           unsigned flags) {
  const std::lock_guard lock(mutex);
  if (suits_halving(problem)) return plan_halved(*this, problem, arrays, flags);
  return with_extras(problem, own(fftw_.plan(problem, arrays, flags), problem.kind, problem.split));
}

std::unique_ptr<OwnPlan> FftwLibrary::plan_privately(const Problem& problem) {
  alignas(64) static std::array<std::byte, 128> untouched;
  const std::lock_guard lock(mutex);
  if (threads > 1) thread_library_->plan_with_nthreads(1);
  FftwPlan handle = fftw_.plan(problem, {untouched.data(), untouched.data() + 64}, flag::estimate);
  if (threads > 1) thread_library_->plan_with_nthreads(threads);
  return needed(own(handle, problem.kind, false));
}

// FFTW's plan for a backward split transform has the parts exchanged, and only it knows so.
void FftwLibrary::transform_once(const Problem& problem, const Arrays& arrays) {
  const auto made = needed(locked([&](const Fftw& fftw) {
    return with_extras(
        problem, own(fftw.plan(problem, arrays, flag::estimate), problem.kind, problem.split));
  }));
  problem.split ? fftw_.execute(made->handle()) : made->execute(arrays);
}

void* FftwLibrary::open_mpi() const { return open_fftw_mpi(precision_, handle_); }

// FFTW runs any plan of its MPI library as one of real numbers.
std::unique_ptr<OwnPlan> FftwLibrary::own_mpi_plan(FftwPlan handle) {
  return own(handle, Kind::r2r, false);
}

void FftwLibrary::prepare_for_cleanup() {
  before_change();
  ++wisdom_changes;
  ++cleanups;
  threads = 1;
  time_limit = -1;
}

void FftwLibrary::cleanup() {
  const std::lock_guard lock(mutex);
  prepare_for_cleanup();
  fftw_.cleanup();
}

void FftwLibrary::set_time_limit(double seconds) {
  const std::lock_guard lock(mutex);
  time_limit = seconds;
  fftw_.set_timelimit(seconds);
}

const FftwThreads* FftwLibrary::thread_library() {
  if (!looked_for_threads_) {
    looked_for_threads_ = true;
    if (void* const library = open_fftw_threads(precision_, handle_)) {
      thread_library_.emplace(precision_, library);
    } else {
      warn("cannot find FFTW's thread library beside FFTW; FFTW will use one thread");
    }
  }
  return thread_library_ ? &*thread_library_ : nullptr;
}

int FftwLibrary::init_threads() {
  const std::lock_guard lock(mutex);
  const FftwThreads* const library = thread_library();
  threads_started_ = library == nullptr || library->init_threads() != 0;
  return threads_started_ ? 1 : 0;
}

void FftwLibrary::cleanup_threads() {
  const std::lock_guard lock(mutex);
  if (!threads_started_ || !thread_library_) return cleanup();
  prepare_for_cleanup();
  thread_library_->cleanup_threads();
  threads_started_ = false;
}

void FftwLibrary::plan_with_threads(int count) {
  const std::lock_guard lock(mutex);
  const FftwThreads* const library = thread_library();
  if (library == nullptr) return;
  if (!threads_started_)
    prepare_for_cleanup();  // FFTW starts afresh when init_threads is left out.
  library->plan_with_nthreads(count);
  threads_started_ = true;
  threads = std::max(count, 1);
}

}  // namespace fftlift
