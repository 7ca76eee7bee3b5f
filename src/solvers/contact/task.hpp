#pragma once

#include <array>
#include <optional>

#include "base/error.hpp"
#include "fftlift/contact.h"
#include "problem/accuracy.hpp"
#include "solvers/contact/model.hpp"
#include "solvers/contact/state.hpp"

namespace fftlift::contact {

// The caller's arrays, indexed by Field. One that is absent is null.
using Fields = std::array<void*, field_count>;

// What a caller asks for.
struct Request {
  const double* gap;
  fftlift_contact_load load;
  std::optional<fftlift_contact_friction> friction = std::nullopt;
  double* pressure = nullptr;
  double* displacement = nullptr;
  double* traction = nullptr;
  double* slip = nullptr;
  int* state = nullptr;
  std::optional<Vector> curvature = std::nullopt;  // It may be given in place of the gap.
};

// A further value of a load's `given`, for the adapter: the pressures of the warm start stay as
// they are, and the load is the greatest. It needs friction and one material.
constexpr int given_pressure = 1 << 30;

// Returns the work of a solve, in the elements that a SolveSize counts.
inline std::int64_t work_of(std::int64_t elements, bool has_friction) {
  return elements * (has_friction ? 3 : 1);
}

// Throws Error unless the load's tolerance and limit on iterations can be used.
void check_limits(const fftlift_contact_load& load);

// A request that has been checked, in the iteration's terms.
class Task {
 public:
  // Throws Error.
  Task(const Model& model, const Request& request);

  // If the bodies do not touch, it fills in the outputs and returns true. `first` is then the end.
  bool settle_without_contact() const;

  fftlift_contact_result result_of(const Scalars& s, bool on_gpu) const;
  std::optional<Error> failure_of(const Scalars& s) const;
  std::size_t bytes_of(int field) const { return elements_ * element_bytes(field); }

  bool overlap(int field, int other) const;

  struct Answer {
    const Scalars& scalars;
    Fields fields;
  };
  // Of two solves that each stopped at the tolerance. Nothing unless the second converged.
  std::optional<Check> compare(const Answer& found, const Answer& expected) const;

  Variant variant{};
  Scalars first{};
  Fields fields{};
  Compliance compliance{};
  Vector curvature{};  // It is used if there is no gap.

 private:
  // These are defined in normal/inputs.cpp.
  void take_gap(const Model& model, const Request& request);
  void take_load(const Model& model, const fftlift_contact_load& load);
  void take_force(const Model& model, double force);
  void take_starts(const Request& request);
  // These are defined in tangential/inputs.cpp.
  void take_friction(const Model& model, const Request& request);
  void take_motion(const Model& model, const fftlift_contact_friction& friction);
  void take_tangential_force(const fftlift_contact_friction& friction);
  void take_layer(const fftlift_contact_friction& friction);
  void take_falling(const fftlift_contact_friction& friction);
  void take_history(const fftlift_contact_friction& friction);
  void write_laws_at_rest() const;

  // The array becomes that input, if all its values are finite and have a sign that it can have.
  void take_field(Field field, const double* values);
  void check_outputs() const;

  std::size_t elements_;
  std::int64_t width_;
  std::int64_t measured_;  // So many elements were measured.
  double area_;
  bool periodic_;
  bool touches_ = false;
};

}  // namespace fftlift::contact
