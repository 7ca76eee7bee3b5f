#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/function_ref.hpp"
#include "ways/own/fftw.hpp"

namespace fftlift {

// FFTW as the own library, or MKL through its FFTW names. The planner, wisdom and threads are the
// program's, so all calls that touch them come through here.
class FftwLibrary : public OwnLibrary {
 public:
  // `handle` is from dlopen. Throws Error if the library lacks a function.
  FftwLibrary(Precision precision, void* handle, bool repeatable);

  std::unique_ptr<OwnPlan> plan(const Problem& problem, const Arrays& arrays,
                                unsigned flags) override;
  std::unique_ptr<OwnPlan> plan_repeatably(const Problem& problem, const Arrays& arrays,
                                           unsigned flags) override;
  std::unique_ptr<OwnPlan> plan_privately(const Problem& problem) override;
  void transform_once(const Problem& problem, const Arrays& arrays) override;
  int alignment_of(void* array) const override { return fftw_.alignment_of(array); }
  std::uint64_t cleanups() override;
  void leaving_no_wisdom(FunctionRef<void()> planning) override;
  void with_settings(int its_threads, double its_time_limit, FunctionRef<void()> planning) override;
  bool measures() const override { return is_fftw(); }
  bool uses_threads() const override;

  // Use this only for functions that do not touch the planner.
  const Fftw& functions() const { return fftw_; }
  void* handle() const { return handle_; }
  bool is_fftw() const { return fftw_.the_planner != nullptr; }

  template <class Call>
  auto locked(Call call) {
    const std::lock_guard lock(mutex);
    last_entered = reinterpret_cast<const void*>(fftw_.execute);
    return call(fftw_);
  }

  int import_wisdom(FunctionRef<int(const Fftw&)> import);
  void forget_wisdom();

  // Returns a dlopen handle of FFTW-MPI, or throws Error.
  virtual void* open_mpi() const;
  // Takes over one of that library's plans. A null plan gives null.
  virtual std::unique_ptr<OwnPlan> own_mpi_plan(FftwPlan handle);

  virtual void cleanup();
  void set_time_limit(double seconds);

  // The one that the program has, which spares the search for one.
  void use_thread_library(void* handle);
  int init_threads();
  void cleanup_threads();
  void plan_with_threads(int count);

  // Does nothing where FFTW is too old to have that function.
  template <class Function, class... Arguments>
  void call_thread_library(Function FftwThreads::*function, Arguments... arguments) {
    const std::lock_guard lock(mutex);
    const FftwThreads* const library = thread_library();
    if (library != nullptr && library->*function != nullptr) (library->*function)(arguments...);
  }

  std::atomic<bool> serves_program{false};  // Unless it does, no one can ask for its wisdom.
  bool has_timed_wisdom = false;            // Under the lock.

 private:
  std::unique_ptr<OwnPlan> own(FftwPlan handle, Kind kind, bool split);
  FftwPlan real_plan(const Problem& problem, const Arrays& arrays, unsigned flags);
  std::string wisdom() const;
  void replace_wisdom(const std::string& text) const;
  void mark_planner();
  void prepare_for_cleanup();
  void count_cleanup();
  const FftwThreads* thread_library();

  const Precision precision_;
  void* const handle_;
  const Fftw fftw_;
  // It is null unless the library is MKL.
  int (*const mkl_threads_)() = find_symbol<int (*)()>(handle_, "MKL_Get_Max_Threads");
  int (*const set_mkl_threads_here_)(int) = find_symbol<int (*)(int)>(handle_,
                                                                      "MKL_Set_Num_Threads_Local");
  const bool repeatable_;
  std::string imported_wisdom_;  // Kept only if `repeatable_`.

  std::atomic<std::uint64_t> cleanups_{0};
  std::atomic<std::size_t> mark_offset_{0};  // 0 while the planner has no mark.
  std::atomic<double> mark_{0};

  bool looked_for_threads_ = false;
  std::optional<FftwThreads> thread_library_;
  bool threads_started_ = false;
};

}  // namespace fftlift
