#pragma once

#include "solvers/contact/arena.hpp"
#include "solvers/contact/tangential/anderson.hpp"

namespace fftlift::contact {

// In one step the surfaces move past each other by shift + fixed_slip + elastic.
struct TangentialArrays {
  Vectors traction;       // The iterate t.
  Vectors improved;       // t', which is within its bounds.
  Vectors elastic;        // The displacement by t. In steady rolling, less that a step ahead.
  Vectors fixed_slip;     // What depends on neither t nor the shift.
  Vectors carried;        // The particle's displacement a step earlier.
  Vectors pressure_pair;  // The input of Operator::from_pressure.
  double* lift;           // What t adds to the gap.
  int* states;
  Anderson::Tile* history;

  // t' in the making, and its bounds. In steady rolling they lie by columns from the trailing edge,
  // which suits a GPU's march. They last for one phase only.
  Vectors trial;
  double* bounds;

  // These take the memory of an array that is not in use at the time.
  FFTLIFT_INLINE Vectors past_traction() const { return improved; }
  FFTLIFT_INLINE double* past_pressure() const { return pressure_pair.y; }
  FFTLIFT_INLINE Vectors by_pressure() const { return elastic; }
  FFTLIFT_INLINE Vectors slip() const { return elastic; }
  FFTLIFT_INLINE double* fresh_lift() const { return fixed_slip.x; }

  FFTLIFT_INLINE void place_friction(Arena& arena, std::int64_t count) {
    traction = arena.take_vectors(count);
    improved = arena.take_vectors(count);
    elastic = arena.take_vectors(count);
    fixed_slip = arena.take_vectors(count);
    carried = arena.take_vectors(count);
    pressure_pair = arena.take_vectors(count);
    lift = arena.take<double>(count);
    states = arena.take<int>(count);
    history = arena.take<Anderson::Tile>(count / Anderson::Tile::elements + 1);
  }
};

// These exist only with Variant::has_laws.
struct LawArrays {
  double* own_coefficient;  // This is the coefficient that the caller gave.
  double* coefficient;      // With what falling friction adds.
  double* past_excess;      // Of the same particle a step earlier, as is the next.
  double* past_yield;
  double* yield;
  double* time_inside;  // The share of a long step that a particle has spent in the contact.
  Vectors creepages;
  Vectors unshifted;  // The previous step's displacement, where it was then.
  Vectors flow;

  // These take the memory of an array that is not in use at the time.
  FFTLIFT_INLINE double* stored_coefficient() const { return coefficient; }  // The previous step's,
  FFTLIFT_INLINE double* stored_yield() const { return yield; }              // as they were given.
  FFTLIFT_INLINE double* theta() const { return past_excess; }               // In steady rolling.

  FFTLIFT_INLINE void place_laws(Arena& arena, std::int64_t count) {
    own_coefficient = arena.take<double>(count);
    coefficient = arena.take<double>(count);
    past_excess = arena.take<double>(count);
    past_yield = arena.take<double>(count);
    yield = arena.take<double>(count);
    time_inside = arena.take<double>(count);
    creepages = arena.take_vectors(count);
    unshifted = arena.take_vectors(count);
    flow = arena.take_vectors(count);
  }
};

// The search of tangential/balance.hpp, along a line from the shift `from`.
struct BalanceSearch {
  Vector first;  // The shift with which this iteration began.
  Vector from, line;
  double first_slope;
  double step, too_short, too_long;
  int passes;
};

}  // namespace fftlift::contact
