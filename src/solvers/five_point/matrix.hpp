#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fftlift/five_point.h"
#include "solvers/checks.hpp"

namespace fftlift::rrb {

[[noreturn]] inline void reject_indefinite(const std::string& how) {
  reject_argument("the matrix is not positive definite: " + how);
}

// A checked copy, with zeros for all that is inactive or outside. Throws Error.
template <class Real>
struct Matrix {
  explicit Matrix(const fftlift_five_point_options& options)
      : name(checked_grid(options.nx, options.ny)), nx(options.nx), ny(options.ny), count(nx * ny) {
    require_host_memory(3 * static_cast<std::size_t>(count) * sizeof(Real),
                        "a matrix of " + name + " points");
    if (options.active != nullptr) require_on_host(options.active, "the mask of active points");
    const auto active = [&](std::int64_t i) {
      return options.active == nullptr || options.active[i] != 0;
    };
    centre =
        kept(options.centre, "the centre", [&](std::int64_t i, std::int64_t) { return active(i); });
    east = kept(options.east, "the east coupling", [&](std::int64_t i, std::int64_t x) {
      return x + 1 < nx && active(i) && active(i + 1);
    });
    north = kept(options.north, "the north coupling", [&](std::int64_t i, std::int64_t) {
      return i + nx < count && active(i) && active(i + nx);
    });
    for (std::int64_t i = 0; i < count; ++i) {
      if (active(i) && centre[static_cast<std::size_t>(i)] <= 0) {
        reject_element("the matrix is not positive definite: its centre is not above 0", i, nx);
      }
    }
  }

  const std::string name;
  const std::int64_t nx, ny, count;
  std::vector<Real> centre, east, north;

 private:
  template <class Counts>
  std::vector<Real> kept(const void* given, const char* what, Counts counts) const {
    require_on_host(given, what);
    std::vector<Real> copy(static_cast<std::size_t>(count));
    for (std::int64_t row = 0; row < count; row += nx) {
      for (std::int64_t x = 0; x < nx; ++x) {
        if (counts(row + x, x))
          copy[static_cast<std::size_t>(row + x)] = static_cast<const Real*>(given)[row + x];
      }
    }
    require_finite(copy.data(), count, nx, what);
    return copy;
  }
};

}  // namespace fftlift::rrb
