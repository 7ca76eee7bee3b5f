#include "solvers/contact/adapter/decision.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "solvers/contact/rectangle.hpp"
#include "solvers/contact/vector.hpp"

namespace fftlift::contact::adapter {
namespace {

constexpr unsigned one_of(std::initializer_list<int> values) {
  unsigned set = 0;
  for (const int value : values) set |= 1U << value;
  return set;
}
constexpr unsigned up_to(int last) { return (2U << last) - 1; }
constexpr unsigned unread = ~0U;

// The values of a digit that are known to be right.
struct Known {
  const char* name;
  // They hold for a case without friction, for one with, and for its tangential part alone.
  unsigned normal, whole, tangential;
};

// clang-format off
constexpr std::array<Known, digit_count> known{{
    {"P (the step before)",          up_to(3),          up_to(3),                up_to(3)},
    {"B (the normal problem)",       one_of({0}),       one_of({0}),             one_of({0, 2, 3, 4, 5, 6})},
    {"T (the motion)",               one_of({0}),       one_of({1, 2, 3}),       one_of({1, 2, 3})},
    {"N (the normal load)",          up_to(1),          up_to(1),                up_to(1)},
    {"F (the tangential load)",      unread,            up_to(2),                up_to(2)},
    {"H (heat)",                     one_of({0, 1, 3}), one_of({0, 1, 3}),       one_of({0, 1, 3})},
    {"the option for sensitivities", up_to(1),          up_to(1),                up_to(2)},
    {"V (varying friction)",         unread,            up_to(3),                up_to(3)},
    {"L (the friction law)",         unread,            one_of({0}),             one_of({0, 2, 3, 4, 6})},
    {"C (influence coefficients)",   one_of({2}),       one_of({2}),             one_of({2})},
    {"M (the material model)",       one_of({0, 4}),    one_of({0}),             one_of({0, 4})},
    {"E (extra rigid slip)",         unread,            one_of({0, 1, 2, 3, 9}), one_of({0, 1, 2, 3, 9})},
    {"G (the solver)",               up_to(5),          up_to(5),                up_to(5)},
    {"I (the first estimate)",       up_to(3),          up_to(3),                up_to(3)},
    {"IPLAN (the planform)",         one_of({1, 2, 3}), one_of({1, 2, 3}),       unread},
    {"X (the solvers' debugging)",   one_of({0}),       one_of({0}),             one_of({0})},
    {"the tangential solver",        unread,            unread,                  one_of({tang_cg, convex_gs, steady_gs, gd_steady})},
}};
// clang-format on

std::string unknown_digit(const Case& c) {
  for (std::size_t d = 0; d < digit_count; ++d) {
    const Known& digit = known.at(d);
    const unsigned values = !c.is_whole()      ? digit.tangential
                            : c.has_friction() ? digit.whole
                                               : digit.normal;
    const int value = c.digits.at(d);
    if (values != unread && (value < 0 || value > 9 || (values >> value & 1U) == 0))
      return std::string(digit.name) + " is " + std::to_string(value);
  }
  return "";
}

// CONTACT may keep the coefficients of an earlier case, with another grid, material or step. So
// those that it would use are compared with the half-space's.
bool has_our_coefficients(const Case& c) {
  const double unit = c.dx / (pi * c.ga);
  const auto element_at = [&](double x, double y) {
    return Rectangle(x / c.dx, y / c.dx, 1, c.dy / c.dx);
  };
  const double allowed = 1e-7 * unit * (element_at(0, 0).xx() + element_at(0, 0).yy());
  const auto is = [&](double theirs, double ours) {
    return std::abs(theirs - unit * ours) <= allowed;
  };
  const bool reads_cv = c.is_steady() || (c.is_whole() && c.has_friction());
  const double step = c.digits[tang] >= 2 ? c.dq : 0;
  bool same = true;
  for (std::size_t corner = 0; corner < 4; ++corner) {
    const std::size_t i = corner % 2;
    const std::size_t j = corner / 2;
    if ((i == 0 && c.mx == 1) || (j == 0 && c.my == 1)) continue;
    const double x = (static_cast<double>(i) - 1) * c.dx;
    const double y = (static_cast<double>(j) - 1) * c.dy;
    const Rectangle now = element_at(x, y);
    const Rectangle before = element_at(x + step * std::cos(c.chi), y + step * std::sin(c.chi));
    same &= is(c.cs[2][2][j][i], (1 - c.nu) * (now.xx() + now.yy()));
    same &= !c.has_friction() || is(c.cs[0][0][j][i], now.xx() + (1 - c.nu) * now.yy());
    same &= !c.is_coupled() ||
            (is(c.cs[0][2][j][i], c.ak * now.x()) && is(c.cs[1][2][j][i], c.ak * now.y()));
    same &= !reads_cv || is(c.cv[0][0][j][i], before.xx() + (1 - c.nu) * before.yy());
  }
  return same;
}

template <class Holds>
bool throughout_the_contact(const Case& c, Holds holds) {
  for (std::size_t i = 0; i < c.elements(); ++i) {
    if (c.el[i] > 0 && !holds(i)) return false;
  }
  return true;
}

const char* why_not_whole(const Case& c) {
  // With fewer rounds, CONTACT's answer depends on how far they have got.
  constexpr int rounds_that_settle = 10;
  if (c.maxout < 1) return "MAXOUT is not positive";
  if (!c.has_friction()) return "";
  if (c.nvf != 1 && c.nvf != c.my) return "the coefficients of friction do not fit the grid";
  if (c.flx_3bl != 0) return "the influence coefficients include a layer";
  if (c.digits[tang] == 2 && c.dq > c.dx * (1 + 1e-6)) return "the step is longer than an element";
  if (!c.is_coupled()) return "";
  if (c.maxout < rounds_that_settle) return "the materials differ, and MAXOUT is under 10";
  if (c.digits[force] != 0 && c.digits[norm] == 0 && c.nvf != 1)
    return "the materials differ, and a force is given with varying friction";
  return "";
}

const char* why_not_tangential(const Case& c) {
  // On fewer, CONTACT's sweeps from the last round's answer are as quick.
  constexpr std::size_t least_elements = 128;
  if (c.elements() < least_elements) return "the grid is too small to gain";
  const bool has_layer = c.flx_3bl != 0 || c.yields();
  if (c.is_steady() && has_layer && c.digits[solver] != steady_gs)
    return "a layer in steady rolling needs the solver SteadyGS";
  if (c.yields() && c.k_tau <= -1e-6) return "the layer softens";
  const auto has_our_yield = [&](std::size_t i) {
    const double rise = c.taucv[i] / c.tau_c0 - 1;
    return rise > -1e-12 && (c.hardens() || rise < 1e-12);
  };
  if (c.yields() && !c.is_steady() && c.digits[solver] == convex_gs &&
      !throughout_the_contact(c, has_our_yield))
    return "the layer has kept the yield stress of another case";
  if (c.digits[force] != 0 &&
      !throughout_the_contact(c, [&](std::size_t i) { return c.facdt[i] > 1 - 1e-6; }))
    return "a force is given with a step longer than an element";
  return "";
}

bool is_on_an_edge(const double* places, int count, double first_centre, double spacing) {
  return std::any_of(places, places + count, [&](double place) {
    return std::abs(std::remainder((place - first_centre) / spacing - 0.5, 1.0)) < 1e-6;
  });
}

const char* why_not_block(const StressCase& c, const Block& block) {
  const auto any_depth = [&](auto is) { return std::any_of(block.z, block.z + block.nz, is); };
  if (block.isubs == 9) {
    const double first_y = c.mirror_y != 0 ? -c.first_centre[1] : c.first_centre[1];
    const bool has_edge = is_on_an_edge(block.x, block.nx, c.first_centre[0], c.dx) ||
                          is_on_an_edge(block.y, block.ny, first_y, c.dy);
    const auto is_at_surface = [&](double z) { return std::abs(z) < 1e-4 * std::max(c.dx, c.dy); };
    return has_edge && any_depth(is_at_surface) ? "a point is on an element's edge at the surface"
                                                : "";
  }
  if (block.isubs < 1 || block.isubs > 7) return "ISUBS is not known";
  // There CONTACT changes the sign of px at each depth, and leaves it changed.
  const double* const px = c.ps;
  const bool has_px =
      std::any_of(px, px + std::ptrdiff_t{c.mx} * c.my, [](double t) { return t != 0; });
  return has_px && any_depth([](double z) { return z < 0; })
             ? "a plane lies in body 2, under a traction"
             : "";
}

}  // namespace

std::string why_not(const Case& c) {
  if (std::string digit = unknown_digit(c); !digit.empty()) return digit;
  if (c.is_steady() && (std::abs(c.dq / c.dx - 1) > 1e-6 || std::abs(std::sin(c.chi)) > 1e-5))
    return "steady rolling is not by one element along x";
  // On a strip, CONTACT's conjugate gradients take far fewer iterations than we do.
  constexpr int least_side = 4;
  if (c.has_friction() && !c.is_steady() && std::min(c.mx, c.my) < least_side)
    return "CONTACT is quicker for a shift or transient rolling on a strip";
  if (std::string why = c.is_whole() ? why_not_whole(c) : why_not_tangential(c); !why.empty())
    return why;
  return has_our_coefficients(c) ? "" : "the influence coefficients are not those of this case";
}

std::string why_not(const StressCase& c) {
  if (c.gencr != 2 && c.gencr != 4 && c.gencr != 9)
    return std::string(known[gencr].name) + " is " + std::to_string(c.gencr);
  if (c.nmdbg != 0) return std::string(known[nmdbg].name) + " is " + std::to_string(c.nmdbg);
  // CONTACT's Hooke's law divides by 1 - 2 nu.
  if (std::max(c.poiss[0], c.poiss[1]) > 0.4999) return "a body is incompressible";
  for (const Block* block = c.blocks; block < c.blocks + c.nblock; ++block) {
    if (std::string why = why_not_block(c, *block); !why.empty()) return why;
  }
  return "";
}

}  // namespace fftlift::contact::adapter
