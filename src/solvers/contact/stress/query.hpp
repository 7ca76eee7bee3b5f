#pragma once

#include <optional>
#include <vector>

#include "fftlift/contact.h"
#include "problem/accuracy.hpp"
#include "solvers/contact/model.hpp"
#include "solvers/contact/stress/kernels.hpp"

namespace fftlift::contact {

// A request for subsurface stress that has been checked.
struct Query : fftlift_contact_subsurface {
  // Throws Error.
  Query(const Model& of, const fftlift_contact_subsurface& request);

  int load_grids() const { return traction != nullptr ? load_count : 1; }
  int groups() const {
    return (displacement != nullptr ? response_count : stress_count) / group_size;
  }
  // Returns the number of places at which the stress is wanted.
  std::size_t places() const {
    return static_cast<std::size_t>(count * (points != nullptr ? 1 : model.elements()));
  }
  Depth depth_at(double z) const;
  Observer observer(std::int64_t point) const;

  const Model& model;
};

}  // namespace fftlift::contact
