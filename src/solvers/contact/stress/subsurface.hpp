#pragma once

#include <optional>

#include "solvers/contact/stress/query.hpp"
#include "solvers/driver.hpp"

namespace fftlift::contact {

// Takes requests for the stress below one model's surface through the router.
class Subsurface {
 public:
  Subsurface(SolverContext& context, const Model& model, std::optional<RouteMode> wish);

  // Throws Error.
  fftlift_contact_peak find(const fftlift_contact_subsurface& request);

 private:
  fftlift_contact_peak find_on(std::size_t way, const Query& query);
  std::optional<Check> check_on_the_cpu(const Query& query, const fftlift_contact_peak& found);

  const Model& model_;
  Driver driver_;
};

}  // namespace fftlift::contact
