// The program's own library: the one that would have served its calls without us.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

#include "base/function_ref.hpp"
#include "device/device.hpp"
#include "problem/problem.hpp"

namespace fftlift {

// The planner flags that fftlift looks at, with the values of FFTW's binary interface.
namespace flag {
constexpr unsigned measure = 0;
constexpr unsigned destroy_input = 1U << 0;
constexpr unsigned unaligned = 1U << 1;
constexpr unsigned exhaustive = 1U << 3;
constexpr unsigned preserve_input = 1U << 4;
constexpr unsigned patient = 1U << 5;
constexpr unsigned estimate = 1U << 6;
constexpr unsigned wisdom_only = 1U << 21;
constexpr unsigned mpi_transposed_in = 1U << 29;
constexpr unsigned mpi_transposed_out = 1U << 30;
constexpr unsigned mpi_all = 15U << 27;

constexpr unsigned estimated(unsigned flags) {
  return (flags & ~(patient | exhaustive)) | estimate;
}

// Returns from 0 for an estimate to 3 for exhaustive planning.
constexpr int rigour_of(unsigned flags) {
  if ((flags & estimate) != 0) return 0;
  if ((flags & exhaustive) != 0) return 3;
  return (flags & patient) != 0 ? 2 : 1;
}
constexpr unsigned with_rigour(unsigned flags, int rigour) {
  const unsigned others = flags & ~(estimate | patient | exhaustive | wisdom_only);
  if (rigour < 2) return others | (rigour == 0 ? estimate : measure);
  return others | (rigour == 2 ? patient : exhaustive);
}
}  // namespace flag

class OwnPlan;

// Some code of the library that this thread has last called, which may call our names in turn.
inline thread_local const void* last_entered = nullptr;

// An object stands for one library in one precision. Any thread may call.
class OwnLibrary : public Resource {
 public:
  // Returns null where the library refuses the problem.
  virtual std::unique_ptr<OwnPlan> plan(const Problem& problem, const Arrays& arrays,
                                        unsigned flags) = 0;
  // This does the same, but the plan's bits depend on no timing.
  virtual std::unique_ptr<OwnPlan> plan_repeatably(const Problem& problem, const Arrays& arrays,
                                                   unsigned flags) = 0;
  // For fftlift's own use, on arrays aligned to 32 bytes that do not overlap: estimated, and on one
  // thread. Throws Error.
  virtual std::unique_ptr<OwnPlan> plan_privately(const Problem& problem) = 0;
  // Plans for these arrays without touching them, and executes. Throws Error.
  virtual void transform_once(const Problem& problem, const Arrays& arrays) = 0;
  // What is planned meanwhile stays out of the wisdom, which then does not depend on the route.
  virtual void leaving_no_wisdom(FunctionRef<void()> planning) = 0;
  // Plans meanwhile with these, which the program has set at some time, in place of its present
  // ones.
  virtual void with_settings(int its_threads, double its_time_limit,
                             FunctionRef<void()> planning) = 0;
  // Whether its planner times anything.
  virtual bool measures() const = 0;
  // Whether the program's next plan may run on more than one thread.
  virtual bool uses_threads() const = 0;
  // A plan serves all arrays for which this is the same.
  virtual int alignment_of(void* array) const = 0;
  // Counts the calls of fftw_cleanup. After each, no older plan may run.
  virtual std::uint64_t cleanups() = 0;

  // Held for all planning, and guards what follows. It is recursive because the library may call
  // its own public names, which are ours.
  std::recursive_mutex mutex;
  // What the program has set for its next plans.
  int threads = 1;
  double time_limit = -1;
  std::uint64_t wisdom_changes = 0;  // After each, the library might plan differently.
  std::uint64_t forgettings = 0;     // Those after which it has no wisdom.
  bool is_leaving_no_wisdom = false;

  std::function<void()> before_export = [] {};  // This is called before wisdom is exported.
  // This is called before wisdom changes, and before a cleanup.
  std::function<void()> before_change = [] {};
};

class OwnPlan : public Resource {
 public:
  using Direct = void (*)(void* handle, void* in, void* out);

  explicit OwnPlan(OwnLibrary& owner) : library(owner), cleanups_(owner.cleanups()) {}

  // It runs on these arrays, whichever it was made for. Throws Error.
  virtual void execute(const Arrays& arrays) const = 0;
  // Whether the library would do with these arrays what the problem says.
  virtual bool follows_problem(const Arrays& /*arrays*/) const { return true; }
  // The library's own name for it, where it is a single plan of the library's,
  virtual void* handle() const { return nullptr; }
  // and the library's function that executes that, where it takes two arrays.
  virtual Direct direct() const { return nullptr; }

  bool is_alive() const { return cleanups_ == library.cleanups(); }

  OwnLibrary& library;

 private:
  const std::uint64_t cleanups_;
};

}  // namespace fftlift
