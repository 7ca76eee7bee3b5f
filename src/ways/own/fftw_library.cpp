#include "ways/own/fftw_library.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "problem/mkl.hpp"
#include "ways/own/composed_plans.hpp"

namespace fftlift {
namespace {

class OwnFftwPlan final : public OwnPlan {
 public:
  OwnFftwPlan(FftwLibrary& owner, FftwPlan handle, Kind kind, bool split)
      : OwnPlan(owner), fftw_(owner.functions()), handle_(handle), kind_(kind), split_(split) {}

  // A plan that outlived a cleanup points into freed memory, so FFTW must not see it again.
  ~OwnFftwPlan() override {
    static_cast<FftwLibrary&>(library).locked([&](const Fftw& fftw) {
      if (is_alive()) fftw.destroy_plan(handle_);
    });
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

// The caller holds the plan that it asked for, and another does the work.
class UnderstudiedPlan final : public OwnPlan {
 public:
  UnderstudiedPlan(std::unique_ptr<OwnPlan> held, std::unique_ptr<OwnPlan> working)
      : OwnPlan(held->library), held_(std::move(held)), working_(std::move(working)) {}

  void execute(const Arrays& arrays) const override { working_->execute(arrays); }
  void* handle() const override { return held_->handle(); }

 private:
  const std::unique_ptr<OwnPlan> held_, working_;
};

std::unique_ptr<OwnPlan> needed(std::unique_ptr<OwnPlan> plan) {
  if (!plan) throw Error("FFTW cannot plan a transform that fftlift needs");
  return plan;
}

}  // namespace

FftwLibrary::FftwLibrary(Precision precision, void* handle, bool repeatable)
    : precision_(precision), handle_(handle), fftw_(precision, handle), repeatable_(repeatable) {
  if (!is_fftw()) use_thread_library(handle);
}

std::unique_ptr<OwnPlan> FftwLibrary::own(FftwPlan handle, Kind kind, bool split) {
  return handle != nullptr ? std::make_unique<OwnFftwPlan>(*this, handle, kind, split) : nullptr;
}

FftwPlan FftwLibrary::real_plan(const Problem& problem, const Arrays& arrays, unsigned flags) {
  return locked([&](const Fftw& fftw) {
    cleanups();
    if (mark_offset_ == 0) mark_planner();
    has_timed_wisdom |= (flags & (flag::estimate | flag::wisdom_only)) == 0;
    return fftw.plan(problem, arrays, flags);
  });
}

std::unique_ptr<OwnPlan> FftwLibrary::plan(const Problem& problem, const Arrays& arrays,
                                           unsigned flags) {
  const std::lock_guard lock(mutex);
  if (!is_fftw() && problem.kind != Kind::r2r && !mkl_follows(problem)) return nullptr;
  if (is_fftw() && suits_halving(problem)) return plan_halved(*this, problem, arrays, flags);
  return with_extras(problem, own(real_plan(problem, arrays, flags), problem.kind, problem.split));
}

// An estimated plan follows any wisdom that there is, so it may see only what was imported.
std::unique_ptr<OwnPlan> FftwLibrary::plan_repeatably(const Problem& problem, const Arrays& arrays,
                                                      unsigned flags) {
  const std::lock_guard lock(mutex);
  auto asked = plan(problem, arrays, flags);
  if (!asked || !has_timed_wisdom || !is_fftw()) return asked;
  const std::string all = wisdom();
  replace_wisdom(imported_wisdom_);
  auto estimated = plan(problem, arrays, flag::estimated(flags & ~flag::wisdom_only));
  replace_wisdom(all);
  if (!estimated) return asked;
  return std::make_unique<UnderstudiedPlan>(std::move(asked), std::move(estimated));
}

std::unique_ptr<OwnPlan> FftwLibrary::plan_privately(const Problem& problem) {
  alignas(64) static std::array<std::byte, 128> untouched;
  const std::lock_guard lock(mutex);
  FftwPlan handle = nullptr;
  const int mkl_threads = is_fftw() ? 0 : set_mkl_threads_here_(1);
  with_settings(1, time_limit, [&] {
    leaving_no_wisdom([&] {
      handle = real_plan(problem, {untouched.data(), untouched.data() + 64}, flag::estimate);
    });
  });
  if (!is_fftw()) set_mkl_threads_here_(mkl_threads);
  return needed(own(handle, problem.kind, false));
}

// FFTW's plan for a backward split transform has the parts exchanged, and only it knows so.
void FftwLibrary::transform_once(const Problem& problem, const Arrays& arrays) {
  if (!is_fftw()) return transform_one_by_one(*this, problem, arrays);
  std::unique_ptr<OwnPlan> made;
  leaving_no_wisdom(
      [&] { made = own(real_plan(problem, arrays, flag::estimate), problem.kind, problem.split); });
  made = needed(std::move(made));
  if (!problem.split) return with_extras(problem, std::move(made))->execute(arrays);
  fftw_.execute(made->handle());
  scale_output(problem, arrays);
}

void FftwLibrary::with_settings(int its_threads, double its_time_limit,
                                FunctionRef<void()> planning) {
  const std::lock_guard lock(mutex);
  std::pair other{its_threads, its_time_limit};
  const auto exchange = [this](std::pair<int, double>* with) {
    if (with->first != threads) thread_library_->plan_with_nthreads(with->first);
    std::swap(with->first, threads);
    const double before = time_limit;
    if (with->second != before) set_time_limit(with->second);
    with->second = before;
  };
  exchange(&other);
  const std::unique_ptr<std::pair<int, double>, decltype(exchange)> on_return(&other, exchange);
  planning();
}

bool FftwLibrary::uses_threads() const { return is_fftw() ? threads > 1 : mkl_threads_() > 1; }

std::string FftwLibrary::wisdom() const {
  std::string text;
  fftw_.export_wisdom([](char c, void* to) { static_cast<std::string*>(to)->push_back(c); }, &text);
  return text;
}

void FftwLibrary::replace_wisdom(const std::string& text) const {
  fftw_.forget_wisdom();
  if (!text.empty()) fftw_.import_wisdom_from_string(text.c_str());
}

void FftwLibrary::leaving_no_wisdom(FunctionRef<void()> planning) {
  locked([&](const Fftw&) {
    if (!serves_program || !is_fftw() || is_leaving_no_wisdom) return planning();
    const std::string before = wisdom();
    const auto restore = [&](bool* flag) {
      *flag = false;
      replace_wisdom(before);
    };
    const std::unique_ptr<bool, decltype(restore)> on_return(&(is_leaving_no_wisdom = true),
                                                             restore);
    planning();
  });
}

int FftwLibrary::import_wisdom(FunctionRef<int(const Fftw&)> import) {
  return locked([&](const Fftw& fftw) {
    before_change();
    ++wisdom_changes;
    if (!repeatable_ || !is_fftw()) return import(fftw);
    const std::string all = wisdom();
    replace_wisdom(imported_wisdom_);
    const int succeeded = import(fftw);
    imported_wisdom_ = wisdom();
    fftw.import_wisdom_from_string(all.c_str());
    return succeeded;
  });
}

void FftwLibrary::forget_wisdom() {
  locked([&](const Fftw& fftw) {
    before_change();
    ++wisdom_changes;
    ++forgettings;
    imported_wisdom_.clear();
    has_timed_wisdom = false;
    fftw.forget_wisdom();
  });
}

// A cleanup through a dlopen handle passes us by, and frees what our idle plans point into. It also
// resets the time limit. Any negative limit means none, so an odd one serves as a mark, which is
// looked for among the planner's bytes.
void FftwLibrary::mark_planner() {
  if (!is_fftw()) return;
  constexpr std::size_t most_bytes = 512;
  const double mark = time_limit >= 0 ? time_limit : -1.0 - 0x1p-20;
  const std::byte* const planner = fftw_.the_planner();
  fftw_.set_timelimit(mark);
  mark_ = mark;
  for (std::size_t at = sizeof mark; mark_offset_ == 0 && at < most_bytes; at += sizeof mark) {
    // NOLINTNEXTLINE(*-memory-comparison)
    if (std::memcmp(planner + at, &mark, sizeof mark) == 0) mark_offset_ = at;
  }
}

std::uint64_t FftwLibrary::cleanups() {
  const auto mark_is_gone = [&] {
    const std::size_t offset = mark_offset_;
    double found = mark_;
    if (offset != 0) std::memcpy(&found, fftw_.the_planner() + offset, sizeof found);
    return found != mark_;
  };
  if (mark_is_gone()) {
    const std::lock_guard lock(mutex);
    if (mark_is_gone()) count_cleanup();
  }
  return cleanups_;
}

void* FftwLibrary::open_mpi() const { return open_fftw_mpi(precision_, handle_); }

// FFTW runs any plan of its MPI library as one of real numbers.
std::unique_ptr<OwnPlan> FftwLibrary::own_mpi_plan(FftwPlan handle) {
  return own(handle, Kind::r2r, false);
}

void FftwLibrary::prepare_for_cleanup() {
  before_change();
  count_cleanup();
}

void FftwLibrary::count_cleanup() {
  mark_offset_ = 0;
  ++wisdom_changes;
  ++forgettings;
  ++cleanups_;
  threads = 1;
  time_limit = -1;
  imported_wisdom_.clear();
  has_timed_wisdom = false;
}

void FftwLibrary::cleanup() {
  const std::lock_guard lock(mutex);
  prepare_for_cleanup();
  fftw_.cleanup();
}

void FftwLibrary::set_time_limit(double seconds) {
  const std::lock_guard lock(mutex);
  cleanups();
  time_limit = seconds;
  mark_offset_ != 0 ? mark_planner() : fftw_.set_timelimit(seconds);
}

void FftwLibrary::use_thread_library(void* handle) {
  const std::lock_guard lock(mutex);
  if (!std::exchange(looked_for_threads_, true)) thread_library_.emplace(precision_, handle);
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
