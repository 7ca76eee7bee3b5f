// All that fftlift asks of a GPU. cuda/ implements it, and so does the tests' stand-in.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "base/address_range.hpp"
#include "base/host_memory.hpp"
#include "device/kernel.hpp"
#include "layout/byte_runs.hpp"
#include "layout/steps.hpp"

namespace fftlift {

// Any call below that is not noexcept may throw this.
class DeviceError : public std::runtime_error {
 public:
  enum class Severity {
    call_failed,    // Other calls may still work.
    out_of_memory,  // This call may work with less memory.
    device_lost,    // Nothing will work again.
  };

  DeviceError(Severity severity, const std::string& what)
      : std::runtime_error(what), severity_(severity) {}
  Severity severity() const { return severity_; }

 private:
  Severity severity_;
};

// An object that lives on the device and is held by pointer.
class Resource {
 public:
  Resource() = default;
  virtual ~Resource() = default;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
};

class Event : public Resource {
 public:
  // Whether the stream has passed the point last recorded.
  virtual bool reached() = 0;
};

// A recording is work that a stream can do again, on the same addresses.
class Recording : public Resource {};

// A queue of work. Host memory named in it is pinned and stays so until the work is done.
class Stream : public Resource {
 public:
  virtual void upload(std::byte* image, const std::byte* host, const Rows& rows) = 0;
  virtual void download(std::byte* host, const std::byte* image, const Rows& rows) = 0;
  // Both are on the device.
  virtual void copy(std::byte* to, const std::byte* from, std::size_t bytes) = 0;

  virtual void launch(const Kernel& kernel) = 0;

  // Keeps what `queue_work` queues here, instead of doing it. Meant for small copies and kernels.
  virtual std::unique_ptr<Recording> record_work(const std::function<void()>& queue_work) = 0;
  virtual void replay(Recording& recording) = 0;

  // Does what `queue_work` queues, and returns the time that the device took.
  virtual double time_work(const std::function<void()>& queue_work) = 0;

  virtual void record(Event& event) = 0;
  virtual void wait_for(Event& event) = 0;
  virtual void finish() = 0;
  // After a failure: returns once nothing queued can touch memory any more.
  virtual void drain() noexcept = 0;
};

class Fft : public Resource {
 public:
  // The caller provides this much scratch for each run.
  virtual std::size_t work_bytes() const = 0;
  // Only a c2r overwrites its input, which must be exactly Hermitian. A c2c may be in place.
  virtual void queue(Stream& stream, int sign, std::byte* in, std::byte* out, std::byte* work) = 0;
};

// Any thread may call. Each stream, event and plan is used by one thread at a time.
class Device : public Resource {
 public:
  enum class Place { host, this_device, another_device };

  virtual std::string name() const = 0;
  // Names the driver and the FFT library, for a person to read.
  virtual std::string software() const = 0;
  // Around each turn. Throws if the program has reset the device, after which none of its objects
  // may be used, and their destructors do nothing. Profilers show the label.
  virtual void begin_turn(const char* label) = 0;
  virtual void end_turn() noexcept = 0;
  virtual std::size_t free_bytes() = 0;
  virtual std::size_t total_bytes() const noexcept = 0;
  virtual Memory allocate(std::size_t bytes) = 0;
  virtual Memory allocate_pinned(std::size_t bytes) = 0;
  // Pins whole pages of the caller's. The pin holds these pages, whatever the address maps later.
  virtual Memory pin(AddressRange pages) = 0;
  // A count that has moved if any page was replaced with no event, and has been touched since. It
  // is that of the process's page faults, or constant on a kernel without guard regions.
  virtual std::uint64_t page_faults() const noexcept = 0;
  // Whether the program, or another library in it, has been seen to use the GPU's driver too.
  virtual bool program_uses_it() noexcept = 0;
  // Whether the host may touch managed memory while a kernel runs. Under WSL it may not.
  virtual bool shares_managed_memory() const noexcept = 0;
  virtual Place place_of(const void* address) noexcept = 0;
  // By its cudaStream_t. Null means the default stream, which follows those that block it. The
  // result lasts for this turn.
  virtual Stream& stream_of_program(void* handle) = 0;
  // A block of threads may have this much shared memory at most.
  virtual std::size_t shared_bytes() const noexcept = 0;
  virtual int multiprocessors() const noexcept = 0;
  // Returns its speed in double precision, where an H100 has 1.
  virtual double relative_speed() const noexcept = 0;
  // Whether it drives a display, which a kernel holds up and whose driver ends a long one.
  virtual bool has_watchdog() const noexcept = 0;
  virtual std::unique_ptr<Stream> make_stream() = 0;
  virtual std::unique_ptr<Event> make_event() = 0;
  virtual std::unique_ptr<Fft> make_fft(const FftShape& shape) = 0;
  // Whether such a real plan also runs in place, with FFTW's padded rows.
  virtual bool pads_in_place(const FftShape& shape) const noexcept = 0;
  // The device memory that such a plan will keep for itself. SIZE_MAX if there can be no such
  // plan, though there could be for its parts.
  virtual std::size_t fft_bytes(const FftShape& shape) const noexcept = 0;
};

struct DeviceChoice {
  std::optional<int> index;  // If it is set, exactly this device is used.
  int local_rank = 0;        // Otherwise the devices are dealt out by rank.
  // Asked between the slow steps of starting, which ends with an error once the answer is no.
  std::function<bool()> still_wanted = [] { return true; };
  bool driver_was_loaded = false;   // That is, before fftlift loaded it.
  bool may_lock_out_others = true;  // One process does that on a card in exclusive mode.
  // This is called after a turn in which CUDA has loaded more of itself, to be unloaded at exit.
  void (*may_have_new_exit_handlers)() = [] {};

  int index_among(int devices) const { return index.value_or(local_rank % devices); }
};

using DeviceOpener = std::function<std::unique_ptr<Device>(const DeviceChoice&)>;

}  // namespace fftlift

// The one name that a device module exports. The caller owns the result.
extern "C" __attribute__((visibility("default"))) fftlift::Device* fftlift_open_device(
    const fftlift::DeviceChoice& choice);
