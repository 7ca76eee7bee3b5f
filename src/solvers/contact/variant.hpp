// What kind of problem a solve has, and which of the caller's arrays go with it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/host_device.hpp"

namespace fftlift::contact {

enum class Motion : std::uint8_t { none, shift, transient, steady };  // `none` means no friction.

// All that decides which kernels a phase runs.
struct Variant {
  bool force_given;
  bool warm;
  bool capped;  // A hardness caps the pressure.
  bool masked;
  bool holds_pressure;  // The caller has solved the normal problem.

  Motion motion;
  bool coupled;  // The materials differ, so that each problem changes the other.
  bool has_history;
  bool backwards;  // The contact advances towards -x.

  bool has_laws;  // It is set if any law below applies, or if the caller wants their fields.
  bool has_coefficients, has_creepages;
  bool falls, remembers, yields;
  bool long_step;

  FFTLIFT_INLINE bool has_friction() const { return motion != Motion::none; }
  FFTLIFT_INLINE bool steady() const { return motion == Motion::steady; }
};

// These name the caller's arrays. Those that are read come first.
enum Field : std::uint8_t {
  given_gap,
  given_missing,
  given_coefficients,
  given_creepages,
  warm_pressure,
  warm_traction,
  previous_pressure,
  previous_traction,
  previous_coefficient,
  previous_yield,
  found_displacement,
  found_slip,
  found_states,
  found_flow,
  found_coefficient,
  found_yield,
  found_traction,
  found_pressure,
  field_count,
  input_count = found_displacement
};

FFTLIFT_INLINE std::size_t element_bytes(int field) {
  if (field == found_states || field == given_missing) return sizeof(int);
  const bool tangential = field == given_creepages || field == warm_traction ||
                          field == previous_traction || field == found_slip ||
                          field == found_flow || field == found_traction;
  return (tangential ? 2 : 1) * sizeof(double);
}

}  // namespace fftlift::contact
