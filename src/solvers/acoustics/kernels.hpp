// Sound on a staggered grid. See device/kernel.hpp.
#pragma once

#include <cstdint>

#include "solvers/kernels.hpp"

namespace fftlift::acoustic {

// A source or a receiver. They are sorted by cell, and in a cell the sources come first.
struct Probe {
  std::int64_t cell;
  std::int32_t is_receiver;
  std::int32_t index;
};

// All arrays have one layout: a cell with its west and south faces, in rows that end in empty
// cells, with an empty row after the last. Only the faces on the edge are of any use in those.
template <class Real>
struct Fields {
  Real *p, *u, *v;
};

// One leapfrog step, out of place:
//   u -= dt / (rho dx) (p - p_west),   v -= dt / (rho dy) (p - p_south)
//   p -= rho c c dt ((u_east - u) / dx + (v_north - v) / dy), and then the sources are added
// A cell works out the new velocities of all of its faces, and stores two.
// What is rare is marked by a negative coefficient, and so costs the other cells no load.
template <class Real>
struct Step {
  std::int64_t count, pitch;
  Fields<Real> from, to;
  const Real* stiffness;  // This is rho c c dt, and is negative in a cell with a probe.
  const Real* push_x;     // dt / (rho dx). Negative on an absorbing edge.
  const Real* push_y;
  // The velocity on an absorbing edge keeps this share. Each row has a value for its two ends.
  const Real* retention_x;
  const Real* retention_y;  // The first row's values come first, and then the last row's.
  Real per_dx, per_dy;
  const Probe* probes;
  int probe_count;
  const Real* signals = nullptr;  // These are the signals of this step.
  Real* traces = nullptr;

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    const Real p = from.p[i];
    const Real coefficient = stiffness[i];
    const Face west{from.u[i], push_x[i], p - from.p[i - 1]};
    const Face east{from.u[i + 1], push_x[i + 1], from.p[i + 1] - p};
    const Face south{from.v[i], push_y[i], p - from.p[i - pitch]};
    const Face north{from.v[i + pitch], push_y[i + pitch], from.p[i + pitch] - p};
    const Real u = along_x(west, i);
    const Real v = along_y(south, i);
    const Real spread =
        (along_x(east, i + 1) - u) * per_dx + (along_y(north, i + pitch) - v) * per_dy;
    to.p[i] = coefficient < 0 ? with_probes(i, p + coefficient * spread) : p - coefficient * spread;
    to.u[i] = u;
    to.v[i] = v;
  }

 private:
  struct Face {
    Real velocity, push, rise;
  };

  FFTLIFT_INLINE Real along_x(const Face& face, std::int64_t i) const {
    if (face.push >= 0) return face.velocity - face.push * face.rise;
    return face.velocity * retention_x[i / pitch * 2 + (i % pitch == 0 ? 0 : 1)] +
           face.push * face.rise;
  }
  FFTLIFT_INLINE Real along_y(const Face& face, std::int64_t i) const {
    if (face.push >= 0) return face.velocity - face.push * face.rise;
    return face.velocity * retention_y[i < pitch ? i : pitch + i % pitch] + face.push * face.rise;
  }

  FFTLIFT_INLINE Real with_probes(std::int64_t cell, Real p) const {
    int first = 0;
    for (int end = probe_count; first < end;) {
      const int middle = first + (end - first) / 2;
      if (probes[middle].cell < cell) {
        first = middle + 1;
      } else {
        end = middle;
      }
    }
    for (; first < probe_count && probes[first].cell == cell; ++first) {
      if (probes[first].is_receiver != 0) {
        traces[probes[first].index] = p;
      } else {
        p += signals[probes[first].index];
      }
    }
    return p;
  }
};

// Closes the gaps between rows.
template <class Real>
struct Compact {
  std::int64_t count, width, pitch;
  const Real* from;
  Real* to;

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    to[i] = from[i + i / width * (pitch - width)];
  }
};

using Kernels = InBothPrecisions<solver_module, Clear, Compact, Step>;

}  // namespace fftlift::acoustic
