#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "base/numbers.hpp"
#include "ways/gpu/resident_transformer.hpp"

namespace fftlift {

class Gpu;

// fftlift_set_stream sets this.
inline thread_local void* stream_of_this_thread = nullptr;

// Tells arrays on the GPU from the host's, at next to no cost to a program without CUDA.
//
// CUDA gives out whole, aligned blocks of 2 MiB, so one that holds a host's array is remembered as
// such. It could be unmapped and go to CUDA later. So large calls ask afresh, and so do all once
// one has had a device array, unless their arrays are in the program's static data or its heap.
class DeviceArrays : public Resource {
 public:
  static constexpr std::size_t large_bytes = 256 * kibibyte;

  explicit DeviceArrays(Gpu& gpu) : gpu_(gpu) {}

  bool are_known_on_host(const Arrays& on) const { return is_known(on.in) && is_known(on.out); }
  // `bytes` are those that the call reads and writes. Throws Error for an address that is neither.
  Residence residence_of(const Arrays& on, std::size_t bytes) {
    return bytes == 0 || (bytes < large_bytes && are_known_on_host(on)) ? Residence{} : look_up(on);
  }

  // Whether the program has loaded CUDA, or code that calls it. This takes the loader's lock.
  virtual bool program_has_cuda();
  // Makes later calls look for device arrays, as they do once the first has been met.
  void expect();

  // These copy after the program's earlier work on the GPU. They throw Error.
  virtual void download(void* host, const void* device, std::size_t bytes);
  virtual void upload(void* device, const void* host, std::size_t bytes);

 private:
  static std::uintptr_t block_of(const void* array) {
    return reinterpret_cast<std::uintptr_t>(array) >> 21;
  }
  bool is_known(const void* array) const {
    return known_[block_of(array) % known_.size()].load(std::memory_order_relaxed) ==
           block_of(array);
  }
  virtual Residence look_up(const Arrays& on);
  void copy(FunctionRef<void(GpuSession&)> work);

  Gpu& gpu_;
  std::array<std::atomic<std::uintptr_t>, 1024> known_{};
  std::atomic<bool> expected_{false};
  std::atomic<bool> has_cuda_{false};
  std::atomic<std::uint64_t> loads_{0};
};

}  // namespace fftlift
