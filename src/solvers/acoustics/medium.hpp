#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "fftlift/acoustics.h"
#include "solvers/acoustics/kernels.hpp"

namespace fftlift::acoustic {

// Both check the options, and throw Error.
double stable_step(const fftlift_acoustics_options& options);

// The coefficients of a step, laid out and marked as `Step` has them.
template <class Real>
struct Medium {
  explicit Medium(fftlift_acoustics_options options);

  // Those that move p, u or v. They are 0 where it cannot move.
  const std::vector<Real>& coefficients(std::size_t part) const {
    return *std::array{&stiffness, &push_x, &push_y}.at(part);
  }

  std::string name;
  std::int64_t nx, ny, pitch, count;
  std::int64_t sources, receivers;
  double dx, dy;
  double impedance = 0;  // This is a typical value.
  std::vector<Real> stiffness, push_x, push_y, retention_x, retention_y;
  std::vector<Probe> probes;

 private:
  void add_faces(const fftlift_acoustics_options& options, bool along_x);
  void add_probes(const std::int64_t* cells, std::int64_t number, bool are_receivers);
};

}  // namespace fftlift::acoustic
