#pragma once

#include <memory>
#include <optional>
#include <string>

#include "ways/own/fftw.hpp"

namespace fftlift {

// FFTW as the own library. Its planner, wisdom and threads are the program's, so all calls that
// touch them come through here.
class FftwLibrary : public OwnLibrary {
 public:
  // Loads FFTW, or throws Error.
  FftwLibrary(Precision precision, const std::string& location);

  std::unique_ptr<OwnPlan> plan(const Problem& problem, const Arrays& arrays,
                                unsigned flags) override;
  std::unique_ptr<OwnPlan> plan_privately(const Problem& problem) override;
  void transform_once(const Problem& problem, const Arrays& arrays) override;
  int alignment_of(void* array) const override { return fftw_.alignment_of(array); }

  // For functions that do not touch the planner.
  const Fftw& functions() const { return fftw_; }

  template <class Call>
  auto locked(Call call) {
    const std::lock_guard lock(mutex);
    return call(fftw_);
  }

  template <class Call>
  auto changing_wisdom(Call call) {
    const std::lock_guard lock(mutex);
    before_change();
    ++wisdom_changes;
    return call(fftw_);
  }

  // Returns a dlopen handle of FFTW-MPI, or throws Error.
  virtual void* open_mpi() const;
  // Owns one of that library's plans. Null for null.
  virtual std::unique_ptr<OwnPlan> own_mpi_plan(FftwPlan handle);

  virtual void cleanup();
  void set_time_limit(double seconds);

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

 private:
  std::unique_ptr<OwnPlan> own(FftwPlan handle, Kind kind, bool split);
  void prepare_for_cleanup();
  const FftwThreads* thread_library();

  const Precision precision_;
  void* const handle_;
  const Fftw fftw_;

  bool looked_for_threads_ = false;
  std::optional<FftwThreads> thread_library_;
  bool threads_started_ = false;
};

}  // namespace fftlift
