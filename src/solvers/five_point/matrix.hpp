#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fftlift/five_point.h"
#include "solvers/checks.hpp"
#include "solvers/five_point/floating_regions.hpp"

namespace fftlift::rrb {

[[noreturn]] inline void reject_indefinite(const std::string& how) {
  reject_argument("the matrix is not positive definite, to its precision: " + how);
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
    Real weakest = std::numeric_limits<Real>::max();
    Real strongest = 0;
    for (const auto* const couplings : {&east, &north}) {
      for (const Real coupling : *couplings) {
        weakest = std::min(weakest, coupling != 0 ? std::abs(coupling) : weakest);
        strongest = std::max(strongest, std::abs(coupling));
      }
    }
    contrast = std::max(double{strongest} / weakest, 1.0);
    regions =
        FloatingRegions<Real>(centre, east, north, static_cast<std::size_t>(nx), strongest).find();
  }

  // With a spring to 0 at the first point of each floating region. Where the system has solutions,
  // the springs pick one and carry nothing.
  std::vector<Real> anchored_centre() const {
    std::vector<Real> anchored = centre;
    for (const Region& region : regions) anchored[static_cast<std::size_t>(region.points[0])] *= 2;
    return anchored;
  }

  // Each region's sum of b must be 0, to within `tolerance` of the mean |b / centre| of the grid.
  void require_solvable(const Real* b, double tolerance) const {
    if (regions.empty()) return;
    double usual = 0;
    for (std::size_t i = 0; i < centre.size(); ++i)
      usual += centre[i] != 0 ? std::abs(double{b[i]} / centre[i]) / static_cast<double>(count) : 0;
    for (const Region& region : regions) {
      if (region.is_tied_by_rounding) {
        reject_element(
            "the matrix is singular to its precision: the couplings to the rest are lost "
            "in the rounding of the rows that begin",
            region.points[0], nx);
      }
      double sum = 0;
      double size = 0;
      double diagonal = 0;
      for (const std::int32_t i : region.points) {
        sum += b[i];
        size += std::abs(b[i]);
        diagonal += centre[static_cast<std::size_t>(i)];
      }
      const double rounding = 8 * std::numeric_limits<Real>::epsilon() * size;
      if (!(std::abs(sum) > tolerance * usual * diagonal + rounding)) continue;
      reject_element(
          "the matrix is singular, and the system has no solution: the right-hand side "
          "sums to " +
              number_text(sum) + ", not to 0, over the " + std::to_string(region.points.size()) +
              " points with walls all round that begin",
          region.points[0], nx);
    }
  }

  const std::string name;
  const std::int64_t nx, ny, count;
  std::vector<Real> centre, east, north;
  std::vector<Region> regions;  // These are the regions that float.
  double contrast = 1;          // Between the couplings.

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
