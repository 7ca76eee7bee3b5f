// What a solve keeps on its executor.
#pragma once

#include <cstddef>
#include <cstdint>

#include "device/kernel.hpp"
#include "solvers/contact/anderson.hpp"
#include "solvers/contact/scalars.hpp"

namespace fftlift::contact {

enum class Motion : std::uint8_t { none, shift, transient, steady };  // None: no friction.

// All that decides which kernels a phase runs.
struct Variant {
  Motion motion;
  bool force_given, warm, has_history, coupled;

  FFTLIFT_INLINE bool has_friction() const { return motion != Motion::none; }
  FFTLIFT_INLINE bool steady() const { return motion == Motion::steady; }
};

// The caller's arrays: first those that are read.
enum Field : std::uint8_t {
  given_gap,
  warm_pressure,
  warm_traction,
  previous_pressure,
  previous_traction,
  found_displacement,
  found_slip,
  found_states,
  found_traction,
  found_pressure,
  field_count,
  input_count = found_displacement
};

FFTLIFT_INLINE std::size_t element_bytes(int field) {
  if (field == found_states) return sizeof(int);
  const bool tangential = field == warm_traction || field == previous_traction ||
                          field == found_slip || field == found_traction;
  return (tangential ? 2 : 1) * sizeof(double);
}

// Hands out aligned parts of some memory. With none, it measures them.
struct Arena {
  std::byte* first = nullptr;
  std::size_t bytes = 0;

  template <class Value>
  FFTLIFT_INLINE Value* take(std::int64_t count) {
    const std::size_t at = bytes;
    bytes += (static_cast<std::size_t>(count) * sizeof(Value) + 127) / 128 * 128;
    return first != nullptr ? reinterpret_cast<Value*>(first + at) : nullptr;
  }
};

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

// A body loads all it may need before it branches or stores: on a small grid, its time is latency.
struct State {
  std::int64_t count, width, height;
  double per_width;
  Partials* partials;
  Scalars* s;
  Variant variant;

  // With the force given, r, z and v have zero mean over the contact area, so that it cannot
  // change.
  double* h;
  double* p;
  double* r;
  double* r_old;
  double* v;
  double* z;  // M*r.
  double* w;  // By turns A*v and the displacement A*p.
  std::uint8_t* contact;

  Anderson* anderson;
  Vectors t;          // The iterate.
  Vectors image;      // t', which is within its bounds.
  Vectors u;          // The displacement by t, and at the end the slip.
  Vectors offset;     // The slip, less u and the shift.
  Vectors before;     // The displacement by the previous step's t.
  Vectors pressures;  // This step's and the previous one's.
  Vectors trial;      // t' in the making: in steady rolling by columns, which suits a GPU's march.
  double* bounds;     // By columns too.
  double* lift;       // What t has added to h.
  int* states;
  Anderson::Tile* history;

  FFTLIFT_INLINE void set_grid(std::int64_t mx, std::int64_t my) {
    count = mx * my;
    width = mx;
    height = my;
    per_width = 1 / static_cast<double>(mx);
  }

  FFTLIFT_INLINE void place_normal(Arena& arena) {
    h = arena.take<double>(count);
    p = arena.take<double>(count);
    r = arena.take<double>(count);
    r_old = arena.take<double>(count);
    v = arena.take<double>(count);
    z = arena.take<double>(count);
    w = arena.take<double>(count);
    contact = arena.take<std::uint8_t>(count);
  }

  FFTLIFT_INLINE void place_friction(Arena& arena) {
    const auto vectors = [&](std::int64_t size) {
      auto* const first = arena.take<double>(2 * size);
      return Vectors{first, first != nullptr ? first + size : nullptr};
    };
    t = vectors(count);
    image = vectors(count);
    u = vectors(count);
    offset = vectors(count);
    before = vectors(count);
    pressures = vectors(count);
    lift = arena.take<double>(count);
    states = arena.take<int>(count);
    history = arena.take<Anderson::Tile>(count / Anderson::Tile::elements + 1);
  }

  FFTLIFT_INLINE static std::int64_t trial_numbers(std::int64_t mx, std::int64_t my) {
    return 3 * mx * (my | 1);
  }
  FFTLIFT_INLINE void place_trial(double* first) {
    trial = {first, first + width * column_pitch()};
    bounds = trial.y + width * column_pitch();
  }

  // Where the caller's array goes, or comes from.
  FFTLIFT_INLINE void* place_of(int field) const {
    switch (field) {
      case given_gap:
        return h;
      case warm_traction:
      case found_traction:
        return t.x;
      case previous_pressure:
        return pressures.y;
      case previous_traction:
        return image.x;
      case found_displacement:
        return w;
      case found_slip:
        return u.x;
      case found_states:
        return states;
      default:
        return p;
    }
  }

  // Odd, or a row would fall into one set of a cache.
  FFTLIFT_INLINE std::int64_t column_pitch() const { return height | 1; }
  // A GPU divides integers slowly.
  FFTLIFT_INLINE std::int64_t row_of(std::int64_t i) const {
    return static_cast<std::int64_t>((static_cast<double>(i) + 0.5) * per_width);
  }
  FFTLIFT_INLINE std::int64_t column_of(std::int64_t i) const { return i - row_of(i) * width; }
};

}  // namespace fftlift::contact
