// Tangential vectors, and grids of them.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/host_device.hpp"

namespace fftlift::contact {

constexpr double pi = 3.14159265358979323846;

struct Vector {
  double x, y;
};

FFTLIFT_INLINE Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y}; }
FFTLIFT_INLINE Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y}; }
FFTLIFT_INLINE Vector operator*(double factor, Vector a) { return {factor * a.x, factor * a.y}; }
FFTLIFT_INLINE Vector each_times(Vector a, Vector b) { return {a.x * b.x, a.y * b.y}; }
FFTLIFT_INLINE double dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y; }
FFTLIFT_INLINE double length(Vector a) { return std::sqrt(dot(a, a)); }

// Two grids, one after the other.
struct Vectors {
  double* x;
  double* y;

  FFTLIFT_INLINE Vector operator[](std::int64_t i) const { return {x[i], y[i]}; }
  FFTLIFT_INLINE void set(std::int64_t i, Vector value) const {
    x[i] = value.x;
    y[i] = value.y;
  }
};

}  // namespace fftlift::contact
