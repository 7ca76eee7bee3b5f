// Complex numbers for code that also runs on a GPU, where std::complex does not.
#pragma once

#include "base/host_device.hpp"

namespace fftlift {

template <class Real>
struct alignas(sizeof(Real) <= 8 ? 2 * sizeof(Real) : alignof(Real)) Complex {
  Real re;
  Real im;
};

// This serves code that takes real and complex numbers alike.
template <class Value>
struct PartOf {
  using Type = Value;
};
template <class Real>
struct PartOf<Complex<Real>> {
  using Type = Real;
};
template <class Value>
using RealOf = typename PartOf<Value>::Type;
template <class Value>
constexpr bool is_complex = sizeof(Value) > sizeof(RealOf<Value>);

template <class Real>
FFTLIFT_INLINE Complex<Real> operator+(Complex<Real> a, Complex<Real> b) {
  return {a.re + b.re, a.im + b.im};
}

template <class Real>
FFTLIFT_INLINE Complex<Real> operator-(Complex<Real> a, Complex<Real> b) {
  return {a.re - b.re, a.im - b.im};
}

template <class Real>
FFTLIFT_INLINE Complex<Real> operator*(Complex<Real> a, Complex<Real> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class Real>
FFTLIFT_INLINE Complex<Real> operator*(Complex<Real> a, Real factor) {
  return {a.re * factor, a.im * factor};
}

template <class Real>
FFTLIFT_INLINE Complex<Real> times_i(Complex<Real> a) {
  return {-a.im, a.re};
}

template <class Real>
FFTLIFT_INLINE Complex<Real> conjugate(Complex<Real> a) {
  return {a.re, -a.im};
}

}  // namespace fftlift
