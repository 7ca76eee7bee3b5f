// The steps of a convolution that touch each element once. See device/kernel.hpp.
#pragma once

#include <cstdint>

#include "base/complex.hpp"
#include "device/kernel.hpp"
#include "problem/convolution.hpp"

namespace fftlift {

// Lays a kernel out over one period of each axis, with its centre at the origin.
template <class Value>
struct WrapKernel {
  using Real = RealOf<Value>;

  struct Axis {
    std::int64_t period, reach_down, reach_up, stride;
    bool twisted;

    FFTLIFT_INLINE std::int64_t lowest_offset_at(std::int64_t i) const {
      if (reach_down < period) return i - period < -reach_down ? i : i - period;
      return (i + reach_down) % period - reach_down;
    }
    FFTLIFT_INLINE Real sign_at(std::int64_t offset) const {
      return twisted && offset < 0 ? -1 : 1;
    }
  };

  std::int64_t count;
  Axis x, y, z;
  const Value* centre;
  Value* out;
  Real scale;

  FFTLIFT_INLINE Value at(std::int64_t i, std::int64_t j, std::int64_t k) const {
    Value sum{};
    for (auto c = z.lowest_offset_at(k); c <= z.reach_up; c += z.period) {
      for (auto b = y.lowest_offset_at(j); b <= y.reach_up; b += y.period) {
        for (auto a = x.lowest_offset_at(i); a <= x.reach_up; a += x.period) {
          sum = sum + centre[a * x.stride + b * y.stride + c * z.stride] *
                          (x.sign_at(a) * y.sign_at(b) * z.sign_at(c));
        }
      }
    }
    return sum * scale;
  }
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    const std::int64_t row = i / x.period;
    out[i] = at(i % x.period, row % y.period, row / y.period);
  }
};

template <class Value>
WrapKernel<Value> wrap_kernel(const Convolution& convolution, const Grid& kernel, int pair,
                              const Extents& periods, double scale, void* out) {
  const Value* centre = static_cast<const Value*>(kernel.data) + pair * kernel.component_stride;
  const auto axis = [&](std::size_t a) {
    const Convolution::Axis& of = convolution.axes.at(a);
    centre += of.centre * kernel.stride[a];
    return typename WrapKernel<Value>::Axis{periods.at(a), of.reach_down(), of.reach_up(),
                                            kernel.stride[a], false};
  };
  return {volume_of(periods),
          axis(0),
          axis(1),
          axis(2),
          centre,
          static_cast<Value*>(out),
          static_cast<RealOf<Value>>(scale)};
}

// A grid and its padded copy.
template <class Value>
struct Padding {
  struct Axis {
    std::int64_t n, period, stride;
  };

  std::int64_t count;
  Axis x, y, z;
  Value* grid;
  Value* padded;

  // The grid's element at this place of the padded copy, or null.
  FFTLIFT_INLINE Value* element_at(std::int64_t i) const {
    const std::int64_t a = i % x.period;
    const std::int64_t b = i / x.period % y.period;
    const std::int64_t c = i / x.period / y.period;
    return a < x.n && b < y.n && c < z.n ? grid + a * x.stride + b * y.stride + c * z.stride
                                         : nullptr;
  }
};

template <class Value>
Padding<Value> padding_of(const Grid& grid, int component, const Extents& n, const Extents& periods,
                          void* padded) {
  return {volume_of(periods),
          {n[0], periods[0], grid.stride[0]},
          {n[1], periods[1], grid.stride[1]},
          {n[2], periods[2], grid.stride[2]},
          static_cast<Value*>(grid.data) + component * grid.component_stride,
          static_cast<Value*>(padded)};
}

template <class Value>
struct Pad : Padding<Value> {
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    const Value* const from = this->element_at(i);
    this->padded[i] = from != nullptr ? *from : Value{};
  }
};

template <class Value>
struct Crop : Padding<Value> {
  bool adds;

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    Value* const to = this->element_at(i);
    if (to != nullptr) *to = (adds ? *to : Value{}) + this->padded[i];
  }
};

// Replaces the inputs' spectra by the outputs'. The components of both arrays lie `count` apart.
template <class Real>
struct MultiplySpectra {
  std::int64_t count;
  int inputs, outputs;
  const Complex<Real>* kernel;
  Complex<Real>* spectra;

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    if (inputs * outputs == 1) {
      spectra[i] = spectra[i] * kernel[i];
      return;
    }
    Complex<Real> sums[Convolution::max_components] = {};  // NOLINT(*-avoid-c-arrays)
    for (int c = 0; c < inputs; ++c) {
      const Complex<Real> value = spectra[c * count + i];
      FFTLIFT_UNROLL
      for (int o = 0; o < Convolution::max_components; ++o) {
        if (o < outputs) sums[o] = sums[o] + value * kernel[(o * inputs + c) * count + i];
      }
    }
    FFTLIFT_UNROLL
    for (int o = 0; o < Convolution::max_components; ++o) {
      if (o < outputs) spectra[o * count + i] = sums[o];
    }
  }
};

template <class... Values>
using KernelsOn = KernelList<nullptr, WrapKernel<Values>..., Pad<Values>..., Crop<Values>...,
                             MultiplySpectra<float>, MultiplySpectra<double>>;
using ConvolutionKernels = KernelsOn<float, double, Complex<float>, Complex<double>>;

}  // namespace fftlift
