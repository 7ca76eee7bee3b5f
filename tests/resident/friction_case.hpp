#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "engine/rig.hpp"
#include "fftlift/contact.h"

namespace fftlift::test {

// A problem with friction, and its answer. It starts as a steel sphere that is shifted by nothing.
struct FrictionCase {
  static constexpr double shear = 82000;
  static constexpr double ratio = 0.28;
  static constexpr double radius = 450;
  static constexpr double depth = 0.02;  // The contact's radius is 3.
  static constexpr double mu = 0.3;

  explicit FrictionCase(std::int64_t mx = 14, std::int64_t my = 11);
  // Ellipses from 1:10 to 10:1, a third with holes, and slips from a hundredth to 30 times
  // saturation.
  static FrictionCase random(std::mt19937& random, int least, int most);
  // The same with any mixture of the laws, spikes, a hardness and a mask.
  static FrictionCase with_laws(std::mt19937& random, int least, int most);
  // The step after one of those: with another load, a tangential force or a wild warm start.
  void step_on_randomly(std::mt19937& random);

  void make_gap(double dx, double dy, const std::function<double(double, double)>& at);
  std::size_t elements() const { return gap.size(); }
  // The answer becomes the previous step.
  void step_on();
  void give_force(double force);

  // These return the error's message, with its status in `status`.
  std::string solve(Rig& rig);
  static std::string solve_all(Rig& rig, const std::vector<FrictionCase*>& cases,
                               const fftlift_contact_batch_control& control = {},
                               std::int64_t slice = 0);
  fftlift_contact_patch as_patch();

  // What is wrong with the answer, by direct sums from the textbook's formulas.
  std::string faults(double tolerance = 2e-6) const;
  // The largest difference in a traction, over the peak pressure.
  double distance_to(const FrictionCase& other) const;

  fftlift_contact_options options{sizeof options, 0,       0, 0, 0, {shear, shear},
                                  {ratio, ratio}, nullptr, 0, 0};
  fftlift_contact_load load{sizeof load, depth,  FFTLIFT_GIVEN_APPROACH, 0, 0, 0, nullptr, nullptr,
                            0,           nullptr};
  fftlift_contact_friction friction{};
  std::vector<double> gap, previous_pressure, previous_traction;
  std::vector<double> coefficients, creepages, previous_coefficient, previous_yield;
  std::vector<int> missing;
  std::function<void(fftlift_contact_patch&)> change_patch;

  std::vector<double> pressure, traction, slip, coefficient, yield, flow;
  std::vector<int> state;
  fftlift_contact_result result{};
  Status status = Status::ok;
};

std::vector<FrictionCase*> pointers_to(std::vector<FrictionCase>& cases);
double centre_of(std::int64_t index, std::int64_t count, double spacing);

}  // namespace fftlift::test
