#pragma once

#include <cstdlib>

#include "base/error.hpp"
#include "device/device.hpp"

namespace fftlift::bench {

// Calls malloc, as legacy programs do. Throws Error.
inline Memory allocate_plainly(std::size_t bytes) {
  Memory memory(static_cast<std::byte*>(std::malloc(bytes)), [](std::byte* p) { std::free(p); });
  if (!memory) throw Error("out of memory for an array of " + std::to_string(bytes) + " bytes");
  return memory;
}

// One way of doing one case's transform.
class Contender : public Resource {
 public:
  virtual void transform(void* in, void* out) = 0;

  // Called before each turn, since contenders may share a library.
  virtual void take_turn() {}
  // These are called around each transform, and are not timed.
  virtual void before_call(void* /*in*/) {}
  virtual void after_call(void* /*out*/) {}
  virtual bool needs_own_arrays() const { return false; }
  virtual Memory allocate(std::size_t bytes) { return allocate_plainly(bytes); }
};

}  // namespace fftlift::bench
