#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "base/settings.hpp"
#include "device/device.hpp"
#include "engine/device_store.hpp"
#include "layout/layout.hpp"
#include "report/reason.hpp"
#include "transfer/pinned_arrays.hpp"
#include "transfer/pipeline.hpp"

namespace fftlift {

// What became of a call that was offered to the GPU.
struct Attempt {
  // If set, all but the first `finished_slices` are left for the CPU.
  std::optional<Reason> refusal;
  std::size_t finished_slices = 0;
  std::optional<DeviceError> error = std::nullopt;

  double seconds = 0;     // Without the wait for its turn.
  bool atypical = false;  // Later calls on these arrays should be faster.
  bool pinned = false;    // Neither array was staged.
};

// A started device with its memory, pins and pipeline. One thread uses it at a time.
class Lane {
 public:
  enum class Build { as_needed, never };

  Lane(std::unique_ptr<Device> device, const Settings& settings, PinnedArrays::Listeners listeners);

  Attempt run(const Layout& layout, const Arrays& arrays, Build build);

  // Readies all that a call needs. Returns false if that would exceed the cap.
  bool prepare(const Layout& layout, const DeviceStore::MakeFft& make_fft);

  void give_memory_back() { store_.clear(); }
  PinnedArrays& pins() { return pins_; }

 private:
  bool may_pin();
  void find_pins(Trip& trip, Attempt& attempt);

  const std::unique_ptr<Device> device_;
  const std::function<void(const std::string&)> cannot_pin_;
  const int copy_threads_;
  bool pinning_;
  DeviceStore store_;
  PinnedArrays pins_;
  Pipeline pipeline_;
};

}  // namespace fftlift
