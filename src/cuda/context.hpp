#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <cufft.h>

#include <atomic>
#include <string>

#include "device/device.hpp"

namespace fftlift::cuda {

// These throw DeviceError unless the call succeeded.
void check(cudaError_t status, const char* call);
void check(cufftResult status, const char* call);

// The primary context of one GPU. It is never released: the driver does that at exit.
class Context {
 public:
  explicit Context(const DeviceChoice& choice);

  const std::string& device_name() const { return device_name_; }
  int ordinal() const { return ordinal_; }
  std::size_t total_bytes() const { return total_bytes_; }
  int multiprocessors() const { return multiprocessors_; }
  double relative_speed() const { return relative_speed_; }
  bool has_watchdog() const { return has_watchdog_; }
  int shared_bytes() const { return shared_bytes_; }
  bool kernels_reach_pinned_memory() const { return kernels_reach_pinned_memory_; }
  bool shares_managed_memory() const { return shares_managed_memory_; }

  // False once the program has reset the context, which destroys all that we made.
  bool intact() const noexcept;

  // Makes the context current for a scope, then gives the thread back the one that it had.
  // Meanwhile our calls do not break a graph that the program is capturing.
  class Scope {
   public:
    explicit Scope(const Context& context) noexcept;
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    bool pushed_;
    CUstreamCaptureMode capture_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  };

  // Runs a CUDA or cuFFT call in this context and checks its status.
  template <class Call>
  void run(const char* name, Call call) const {
    const Scope scope(*this);
    check(call(), name);
  }

  // This is for destructors, which can do nothing about a failure.
  template <class Call>
  void run_unchecked(Call call) const noexcept {
    if (!intact()) return;
    const Scope scope(*this);
    static_cast<void>(call());
    static_cast<void>(cudaGetLastError());
  }

  // Each new plan or kernel sets this.
  mutable std::atomic<bool> has_loaded_more{true};

 private:
  CUcontext handle_ = nullptr;
  unsigned long long id_ = 0;
  std::string device_name_;
  int ordinal_ = 0;
  std::size_t total_bytes_ = 0;
  int multiprocessors_ = 0;
  double relative_speed_ = 1;
  bool has_watchdog_ = false;
  int shared_bytes_ = 0;
  bool kernels_reach_pinned_memory_ = false;
  bool shares_managed_memory_ = false;
};

std::unique_ptr<Stream> make_stream(const Context& context);
std::unique_ptr<Event> make_event(const Context& context);
cudaStream_t handle_of(Stream& stream);
// From now on it queues on this one, which it does not own.
void borrow(Stream& stream, cudaStream_t handle);

}  // namespace fftlift::cuda
