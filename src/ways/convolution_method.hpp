#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "device/device.hpp"
#include "problem/convolution.hpp"

namespace fftlift {

// One convolution on one executor. The large memory is the caller's, on that executor, so that
// several kernels can share a method. A device's method only queues its work on the session's
// stream.
class ConvolutionMethod : public Resource {
 public:
  struct Needs {
    std::size_t spectrum_bytes;
    std::size_t scratch_bytes;
    std::size_t load_scratch_bytes;
    double scale;            // Of the transforms, which `load` folds into the spectrum.
    std::int64_t lanes = 1;  // The spectrum has so many real parts, and then their imaginary parts.
  };

  virtual Needs needs() const = 0;
  // The kernel's components are its pairs, the input varying fastest. The spectrum is an array of
  // complex numbers in an order of the method's own.
  virtual void load(const Grid& kernel, std::byte* spectrum, std::byte* scratch) = 0;
  // Reads all of `in` before it writes any of `out`.
  virtual void apply(std::byte* spectrum, std::byte* scratch, const Grid& in, const Grid& out,
                     bool adds) = 0;
};

// Makes `Method` for the convolution's type of element.
template <template <class> class Method, class... Arguments>
std::unique_ptr<ConvolutionMethod> make_method(const Convolution& convolution,
                                               Arguments&&... arguments) {
  return with_element(convolution, [&](auto zero) -> std::unique_ptr<ConvolutionMethod> {
    return std::make_unique<Method<decltype(zero)>>(convolution,
                                                    std::forward<Arguments>(arguments)...);
  });
}

}  // namespace fftlift
