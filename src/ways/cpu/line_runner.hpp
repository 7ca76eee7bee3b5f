// The interface of whatever computes the 1-D transforms of one pass.
#pragma once

#include "base/error.hpp"
#include "fft/line_steps.hpp"
#include "ways/own/library.hpp"

namespace fftlift {

template <class Real>
class LineRunner : public Resource {
 public:
  // It works best on a multiple of this many lines.
  virtual std::ptrdiff_t granule() const = 0;
  virtual std::size_t buffer_bytes() const = 0;
  // Before each call, if it needs the own library. Returns false if another thread is planning,
  // which may take minutes. Throws Error.
  virtual bool refresh(OwnLibrary& /*library*/) { return true; }
  // Any thread may call, with a buffer of its own.
  virtual void run(LineSet<Real>& lines, std::byte* buffer) const = 0;
};

}  // namespace fftlift
