#pragma once

#include <cstddef>

#include "device/device.hpp"

namespace fftlift::bench {

// With malloc, as legacy programs allocate. Throws Error.
Memory allocate_plainly(std::size_t bytes);

// One way of doing one case's transform.
class Contender : public Resource {
 public:
  virtual void transform(void* in, void* out) = 0;

  // Called before each turn, since contenders may share a library.
  virtual void take_turn() {}
  // Around each call, off the clock.
  virtual void before_call(void* /*in*/) {}
  virtual void after_call(void* /*out*/) {}
  virtual bool needs_own_arrays() const { return false; }
  virtual Memory allocate(std::size_t bytes) { return allocate_plainly(bytes); }
};

}  // namespace fftlift::bench
