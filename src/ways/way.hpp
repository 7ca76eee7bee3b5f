#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "report/statistics.hpp"
#include "route/account.hpp"
#include "ways/executor.hpp"
#include "ways/own/library.hpp"

namespace fftlift {

// Comes with a call that has a choice. The way then runs only what it has prepared, and only if
// waiting for it still beats the rival.
struct Budget {
  double expected_seconds;
  double rival_seconds;
};

// What became of a call that was offered to a way.
struct Attempt {
  std::optional<Reason> refusal;
  bool partial = false;  // It has overwritten input, so only the own library can finish the call.
  std::optional<DeviceError> error = std::nullopt;
  double waited_seconds = 0;                     // Behind other threads, or for a plan.
  double serial_seconds = 0;                     // If it ran on several cores: their times, summed.
  bool atypical = false;                         // Later calls on these arrays should be faster.
  std::optional<GpuSplit> split = std::nullopt;  // Absent if all of the time was computing.
  std::optional<Reason> ran_as = std::nullopt;   // For the report, in place of why it was chosen.
  bool may_have_allocated = true;
};

// Returns the error for a refusal that no other way can make up for.
inline Error error_for(const Attempt& attempt, const std::string& what_failed) {
  const Reason why = attempt.refusal.value_or(Reason::failed);
  const bool full = why == Reason::out_of_memory || why == Reason::over_memory_cap;
  const std::string detail = attempt.error ? std::string(" (") + attempt.error->what() + ")" : "";
  return Error(what_failed + ": " + text_of({Processor::cpu, why}).explanation + detail,
               full ? Status::out_of_memory : Status::gpu_failed);
}

struct TransformCall {
  // What a partial attempt has left to do, in order.
  struct Remainder {
    std::vector<std::pair<Problem, Arrays>> parts;
    Memory spare;  // Holds results between passes.
  };

  void run_as_asked() const {
    older_library != nullptr ? (*older_library)() : own_plan.execute(arrays);
  }

  const OwnPlan& own_plan;
  const Arrays& arrays;
  // The call on FFTW 2, where that is the program's own library. The plan is then FFTW 3's.
  const FunctionRef<void()>* older_library = nullptr;
  std::unique_ptr<Remainder> remainder = nullptr;
};

// Is told from any thread that a way is ready, or why not. It keeps the work alive meanwhile.
using Prepared = std::function<void(std::optional<Reason> failure)>;

// All that one way keeps for one canonical problem. Any thread may call.
class Transformer : public Resource {
 public:
  // Returns at once.
  virtual void prepare(const Prepared& done) { done(std::nullopt); }
  // Returns whether it gains even on one call, against the own library on one thread.
  virtual bool is_sure_to_gain() const { return false; }
  // False if only routing by timing may use it, since its results may differ from run to run.
  virtual bool keeps_bits() const { return true; }
  // A better guess at a call than the way's, or 0 for none at all.
  virtual std::optional<double> expected_seconds() const { return std::nullopt; }
  // The most host memory that it will come to hold, if that grows with the problem.
  virtual std::size_t kept_bytes() const { return 0; }
  virtual Attempt run(TransformCall& call, const std::optional<Budget>& budget) = 0;
};

class WayConvolver;
struct ConvolutionTask;

// The size of a solve, from which each way reckons its time.
struct SolveSize {
  double elements;          // Of a contact problem without friction that would take a core as long.
  double round_trips = 40;  // How often the host waits for a device.
  double problems = 1;      // That are independent of each other.
};

// A way to do work. A new one derives from this, and joins the list in Engine's constructor.
class Way : public Resource {
 public:
  explicit Way(Processor runs_on, const StartThresholds& starts_after = {})
      : processor(runs_on), thresholds(starts_after) {}

  // Null if it cannot do this problem. The arguments outlive the result.
  virtual std::unique_ptr<Transformer> transformer_for(const Problem& problem,
                                                       const std::string& label) = 0;
  virtual bool serves_only_older_libraries() const { return false; }
  // This does the same for a convolution.
  virtual std::unique_ptr<WayConvolver> convolver_for(const ConvolutionTask& task);

  // A way that runs solvers lends them its executor, however long they must wait for that, and
  // destroys what they have made with it.
  virtual bool has_executor() const { return false; }
  virtual Attempt with_executor(const char* /*label*/, FunctionRef<void(Executor&)> /*work*/) {
    return {Reason::absent};
  }
  virtual void discard(std::unique_ptr<Resource> made) { made.reset(); }
  // It depends on the settings and the machine alone, and never on a clock.
  virtual Estimate estimate(const SolveSize& /*size*/) const { return {}; }

  // A guess from the bytes that a call reads and writes, for before it has been tried.
  virtual double expected_seconds(std::size_t /*bytes*/) const { return 0; }
  // Whether it could compute on other cores now.
  virtual bool has_idle_cores() { return false; }

  // For a way that other processes may want too: whether this one should use it, and with how many.
  // The answer may be a moment old, unless the process `is_about_to_start` it.
  virtual Seat seat(const Account& /*account*/, bool /*is_about_to_start*/) { return {}; }

  // False if it is plain, without starting anything, that this machine lacks it.
  virtual bool may_be_present() const { return true; }
  // Whether the process has taken on its fixed costs already.
  virtual bool was_asked_for() const { return false; }
  // If it will never be used again, this says why.
  virtual std::optional<Reason> retired() const { return std::nullopt; }

  // This is called at exit. It lets work under way end, and refuses any more.
  virtual void close() {}
  virtual void after_fork(bool /*in_child*/) {}

  const Processor processor;
  const StartThresholds thresholds;
};

}  // namespace fftlift
