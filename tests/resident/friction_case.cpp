#include "resident/friction_case.hpp"

#include <algorithm>
#include <cmath>

#include "solvers/contact/batch/batch.hpp"
#include "solvers/contact/solver.hpp"

namespace fftlift::test {
namespace {

template <class Call>
std::string message_of(Status& status, Call call) {
  status = Status::ok;
  try {
    call();
    return "";
  } catch (const Error& error) {
    status = error.status();
    return error.what();
  }
}

}  // namespace

double centre_of(std::int64_t index, std::int64_t count, double spacing) {
  return static_cast<double>(2 * index + 1 - count) / 2 * spacing;
}

std::vector<FrictionCase*> pointers_to(std::vector<FrictionCase>& cases) {
  std::vector<FrictionCase*> all;
  all.reserve(cases.size());
  for (FrictionCase& c : cases) all.push_back(&c);
  return all;
}

FrictionCase::FrictionCase(std::int64_t mx, std::int64_t my) {
  options.mx = mx;
  options.my = my;
  friction.size = sizeof friction;
  friction.motion = FFTLIFT_SHIFT;
  friction.coefficient = mu;
  make_gap(7.0 / static_cast<double>(mx), 7.0 / static_cast<double>(my),
           [](double x, double y) { return (x * x + y * y) / (2 * radius); });
}

void FrictionCase::make_gap(double dx, double dy, const std::function<double(double, double)>& at) {
  options.dx = dx;
  options.dy = dy;
  gap.clear();
  for (std::int64_t j = 0; j < options.my; ++j) {
    for (std::int64_t i = 0; i < options.mx; ++i)
      gap.push_back(at(centre_of(i, options.mx, dx), centre_of(j, options.my, dy)));
  }
  pressure = coefficient = yield = std::vector<double>(elements(), NAN);
  traction = slip = flow = std::vector<double>(2 * elements(), NAN);
  state.assign(elements(), -1);
}

void FrictionCase::step_on() {
  previous_pressure = pressure;
  previous_traction = traction;
  if (friction.memory > 0) previous_coefficient = coefficient;
  if (friction.layer_hardening > 0) previous_yield = yield;
}

void FrictionCase::give_force(double force) {
  load.given = FFTLIFT_GIVEN_FORCE;
  load.value = force;
}

fftlift_contact_patch FrictionCase::as_patch() {
  const auto if_any = [](const auto& values) { return values.empty() ? nullptr : values.data(); };
  friction.previous_pressure = if_any(previous_pressure);
  friction.previous_traction = if_any(previous_traction);
  friction.previous_coefficient = if_any(previous_coefficient);
  friction.previous_yield = if_any(previous_yield);
  friction.coefficients = if_any(coefficients);
  friction.creepages = if_any(creepages);
  friction.found_coefficient = friction.law != FFTLIFT_COULOMB ? coefficient.data() : nullptr;
  friction.found_yield = friction.layer_yield > 0 ? yield.data() : nullptr;
  friction.flow = friction.layer_yield > 0 ? flow.data() : nullptr;
  load.missing = if_any(missing);
  fftlift_contact_patch patch{sizeof patch,
                              options.mx,
                              options.my,
                              options.dx,
                              options.dy,
                              {options.shear_modulus[0], options.shear_modulus[1]},
                              {options.poisson_ratio[0], options.poisson_ratio[1]},
                              load.value,
                              load.given,
                              load.warm_start,
                              gap.data(),
                              {},
                              &friction,
                              pressure.data(),
                              traction.data(),
                              slip.data(),
                              state.data(),
                              load.hardness,
                              load.missing};
  if (change_patch) change_patch(patch);
  return patch;
}

std::string FrictionCase::solve(Rig& rig) {
  as_patch();
  return message_of(status, [&] {
    contact::Solver(rig.solvers, options, std::nullopt)
        .solve({gap.data(), load, friction, pressure.data(), nullptr, traction.data(), slip.data(),
                state.data()},
               result);
  });
}

std::string FrictionCase::solve_all(Rig& rig, const std::vector<FrictionCase*>& cases,
                                    const fftlift_contact_batch_control& control,
                                    std::int64_t slice) {
  const auto patch = [&](std::int64_t k) { return cases[static_cast<std::size_t>(k)]->as_patch(); };
  const auto read = [](const fftlift_contact_friction* given) { return *given; };
  const auto deliver = [&](std::int64_t k, const fftlift_contact_result& found) {
    cases[static_cast<std::size_t>(k)]->result = found;
    cases[static_cast<std::size_t>(k)]->status = static_cast<Status>(found.status);
  };
  Status ignored{};
  return message_of(ignored, [&] {
    contact::Batch(rig.solvers, std::nullopt, slice != 0 ? slice : contact::Batch::usual_slice)
        .solve({static_cast<std::int64_t>(cases.size()), patch, read, deliver}, control);
  });
}

double FrictionCase::distance_to(const FrictionCase& other) const {
  double worst = 0;
  for (std::size_t k = 0; k < elements(); ++k) {
    const double miss =
        std::hypot(pressure[k] - other.pressure[k], (traction[k] - other.traction[k]) / mu,
                   (traction[elements() + k] - other.traction[elements() + k]) / mu);
    worst = std::isnan(miss) ? INFINITY : std::max(worst, miss);
  }
  return worst > 0 ? worst / *std::max_element(pressure.begin(), pressure.end()) : 0;
}

}  // namespace fftlift::test
