// CUDA takes itself down in exit handlers. We leave it earlier, from a thread_local destructor of
// the main thread, which waits for the step of set-up that is under way. The engine itself is never
// destroyed, so exit handlers can still transform on the CPU.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "base/background.hpp"
#include "base/file_descriptor.hpp"
#include "base/settings.hpp"
#include "device/other_users.hpp"
#include "ways/gpu/node.hpp"
#include "ways/gpu/session.hpp"
#include "ways/way.hpp"

namespace fftlift {

// Work for one turn. It may throw what the session's calls do.
using GpuCall = FunctionRef<Attempt(GpuSession&)>;

// What a turn is for.
struct Turn {
  const char* label;  // Profilers show this name.
  // Kept by work that comes call after call. Each turn sets it for the next.
  std::atomic<Span>* span = nullptr;
  bool has_device_arrays = false;  // Then the program itself has asked for the GPU.
};

// The life of the process's GPU: its start, its failures and its end. Calls take turns in its one
// session, since the link is their limit and one call fills it.
class Gpu final : public Way {
 public:
  Gpu(const Settings& settings, DeviceOpener open, const StartThresholds& starts_after,
      Surroundings surroundings, Statistics& statistics);
  ~Gpu() override { close(); }

  // Without a budget it starts the device and waits its turn, however long they take.
  Attempt run(const Turn& turn, GpuCall call, const std::optional<Budget>& budget = std::nullopt);

  // Starts the device and does `work` in the background. Other threads have turns while it plans.
  using Preparation = std::function<void(GpuSession&, const MakeFft&)>;
  void prepare(const Preparation& work, const Prepared& done);

  // Whether an array is on this GPU or on the host. Starts the device only for an address that the
  // host cannot read. Throws Error if it is neither.
  bool holds(const void* array, const char* name);
  bool has_started() const { return started_; }

  std::unique_ptr<Transformer> transformer_for(const Problem& problem,
                                               const std::string& label) override;
  std::unique_ptr<WayConvolver> convolver_for(const ConvolutionTask& task) override;

  bool has_executor() const override { return true; }
  Attempt with_executor(const char* label, FunctionRef<void(Executor&)> work) override;
  // In a turn of its own. Leaks it where CUDA may not be called.
  void discard(std::unique_ptr<Resource> made) override;

  // The guess is for pinned arrays, on a link of PCIe 5.
  double expected_seconds(std::size_t bytes) const override {
    return 15e-6 + static_cast<double>(bytes) / 48e9;
  }
  Estimate estimate(const SolveSize& size) const override;
  Seat seat(const Account& account, bool is_about_to_start) override;
  // The time that a core has spent on it in the background, and what ending it will take.
  double set_up_seconds() const;
  double exit_seconds() const;

  bool may_be_present() const override;
  bool was_asked_for() const override { return asked_for_; }
  std::optional<Reason> retired() const override;

  void close() override;
  void after_fork(bool in_child) override;

 private:
  using Lock = std::unique_lock<std::timed_mutex>;
  // It leaves `usable` once, and never returns.
  enum class State { usable, absent, lost, forked, exiting };

  void ask_for_it();
  void ensure_started();
  std::unique_ptr<GpuSession> start();
  Attempt await_turn(const Turn& turn, GpuCall call, const std::optional<Budget>& budget);
  Attempt run_in_turn(const Turn& turn, GpuCall call);
  std::optional<Reason> prepare_now(const Preparation& work);
  bool look_after_pins();
  bool could_lock_out_managed_memory();
  bool could_lock_out_ranks();
  void notice_closed_descriptors();
  Reason record_failure(const DeviceError& error);
  void retire(State to);

  const Settings& settings_;
  const DeviceOpener open_;
  Statistics& statistics_;
  Node node_;

  std::atomic<State> state_{State::usable};
  std::atomic<bool> asked_for_{false};
  std::atomic<bool> planning_{false};  // That happens in the background, without the lock.
  std::atomic<bool> closed_{false};    // CUDA may not be called any more.
  std::atomic<bool> warned_{false};
  std::atomic<bool> forked_since_last_call_{false};
  std::atomic<long> queued_microseconds_{0};  // The work of those who hold or await the lock.
  // The background thread has used this much.
  std::atomic<std::int64_t> set_up_cpu_nanoseconds_{0};
  std::timed_mutex mutex_;
  Background background_;
  std::mutex starting_;
  // It was opened beside CUDA's descriptors, and shows whether the program has closed them.
  std::optional<KeptDescriptor> witness_;
  bool abandoned_ = false;  // It is set once that has happened.
  OtherCudaUsers other_users_;
  std::unique_ptr<GpuSession> session_;
  std::atomic<bool> started_{false};  // Once set, `session_` never changes.
};

}  // namespace fftlift
