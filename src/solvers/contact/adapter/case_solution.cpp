// With one material the normal problem comes first, and friction is then solved only in the
// rectangle that has tractions. With two, both are solved together.
#include "solvers/contact/adapter/case_solution.hpp"

#include <cmath>
#include <numeric>

namespace fftlift::contact::adapter {
namespace {

// CONTACT gives the elements outside its planform a gap above this.
constexpr double outside_the_planform = 1e29;
constexpr std::int64_t most_iterations = 3000;

const double* normal_part(const Case& c, const double* field) { return field + 2 * c.elements(); }

double fstat_at(const Case& c, std::size_t i) {
  return c.fstat[c.nvf == 1 ? 0 : i / static_cast<std::size_t>(c.mx)];
}

// The normal problem of the whole grid. `missing` holds what it points to.
fftlift_contact_patch normal_problem(const Case& c, double* pressure, std::vector<int>& missing) {
  fftlift_contact_patch patch{};
  patch.size = sizeof patch;
  patch.mx = c.mx;
  patch.my = c.my;
  patch.dx = c.dx;
  patch.dy = c.dy;
  for (std::size_t body = 0; body < 2; ++body) {
    patch.shear_modulus[body] = c.is_coupled() ? c.gg.at(body) : c.ga;
    patch.poisson_ratio[body] = c.is_coupled() ? c.poiss.at(body) : c.nu;
  }
  patch.given = c.digits[norm] == 0 ? FFTLIFT_GIVEN_APPROACH : FFTLIFT_GIVEN_FORCE;
  patch.load = c.digits[norm] == 0 ? *c.pen : *c.fntrue;
  patch.warm_start = 1;
  patch.pressure = pressure;
  if (!c.is_whole()) return patch;
  patch.gap = normal_part(c, c.hs);
  const auto is_outside = [](double gap) { return gap > outside_the_planform; };
  if (std::none_of(patch.gap, patch.gap + c.elements(), is_outside)) return patch;
  missing.resize(c.elements());
  std::transform(patch.gap, patch.gap + c.elements(), missing.begin(), is_outside);
  patch.missing = missing.data();
  return patch;
}

fftlift_contact_result solve_patch(Batch& batch, const fftlift_contact_patch& patch,
                                   double tolerance) {
  constexpr double tightest = 1e-11;
  fftlift_contact_result result{};
  const auto only = [&](std::int64_t) { return patch; };
  const auto read = [](const fftlift_contact_friction* friction) { return *friction; };
  const auto deliver = [&](std::int64_t, const fftlift_contact_result& found) { result = found; };
  batch.solve({1, only, read, deliver},
              {sizeof(fftlift_contact_batch_control), std::max(tolerance, tightest),
               most_iterations, nullptr, nullptr});
  return result;
}

// In a tangential problem alone, the step before is part of `wsfix`, so transient rolling is a
// shift.
int motion_of(const Case& c) {
  return c.is_whole() || c.is_steady() ? c.digits[tang] : FFTLIFT_SHIFT;
}

// Returns a step's slip for a creepage of 1, in fftlift's terms.
double rolled_in(const Case& c) { return motion_of(c) == FFTLIFT_SHIFT ? 1 : c.dq; }

// All but the arrays. The rigid slip of the step holds the creepages that are known.
fftlift_contact_friction friction_of(const Case& c, double normal_force) {
  fftlift_contact_friction friction{};
  friction.size = sizeof friction;
  friction.motion = motion_of(c);
  if (friction.motion != FFTLIFT_SHIFT) {
    friction.step = c.dq;
    friction.direction = c.chi;
  }
  friction.force_is_share = c.is_coupled() && c.digits[norm] == 0 ? 1 : 0;
  const double unit = c.muscal * (friction.force_is_share != 0 ? 1 / c.fstat[0] : normal_force);
  for (int axis = 0; axis < c.digits[force]; ++axis) {
    friction.force_given[axis] = 1;
    friction.force[axis] = unit * (axis == 0 ? c.fxrel : c.fyrel);
    friction.creepage[axis] = *(axis == 0 ? c.cksi : c.ceta) * c.dq / rolled_in(c);
  }
  friction.layer_modulus = 1;
  friction.layer_thickness = c.flx_3bl;
  friction.layer_yield = c.yields() ? c.tau_c0 : 0;
  friction.layer_hardening = c.hardens() ? c.k_tau : 0;
  return friction;
}

bool has_any(const double* values, std::size_t count) {
  return std::any_of(values, values + count, [](double value) { return value != 0; });
}

}  // namespace

CaseSolution::CaseSolution(const Case& c, Batch& batch)
    : pressure_(c.elements()),
      force_(*c.fntrue),
      window_(static_cast<std::size_t>(c.mx), static_cast<std::size_t>(c.my)) {
  const double* const pressure = normal_part(c, c.ps);
  for (std::size_t i = 0; i < c.elements(); ++i)
    pressure_[i] = c.el[i] > 0 ? std::max(pressure[i], 0.0) : 0;
  if (c.is_whole() && !c.is_coupled()) solve_normal(c, batch);
  if (c.has_friction() && (touches() || c.is_coupled())) solve_friction(c, batch);
}

// Wheel-rail cases search for the approach that gives a force to EPS, so that must have less noise.
void CaseSolution::solve_normal(const Case& c, Batch& batch) {
  std::vector<int> missing;
  const auto result = solve_patch(batch, normal_problem(c, pressure_.data(), missing), c.eps / 10);
  approach_ = result.approach;
  force_ = result.force;
  normal_iterations_ = result.iterations;
}

void CaseSolution::solve_friction(const Case& c, Batch& batch) {
  fftlift_contact_friction friction = friction_of(c, force_);
  const bool has_history =
      c.is_whole() && !c.is_steady() && has_any(c.pv, (c.is_coupled() ? 3 : 2) * c.elements());
  c.is_coupled() ? window_.include_all() : window_.include(pressure_.data());
  for (std::size_t axis = 0; axis < 2 && has_history; ++axis)
    window_.include(c.pv + axis * c.elements());
  const std::size_t count = window_.elements();

  std::vector<double> coefficients(count);
  window_.for_each(1, [&](std::size_t inner, std::size_t i) {
    coefficients[inner] = c.is_whole() ? fstat_at(c, i) : c.mus[i];
  });
  friction.coefficients = coefficients.data();
  const std::vector<double> creepages =
      window_.cut(c.is_whole() ? c.hs : c.wsfix, 2, (c.is_whole() ? -1 : 1) / rolled_in(c));
  friction.creepages = creepages.data();

  // A previous yield stress is taken only with previous tractions, which are then 0.
  std::vector<double> previous;
  std::vector<double> previous_yield;
  if (has_history) previous = window_.cut(c.pv, 3);
  if (c.hardens() && !c.is_steady()) {
    previous.resize(3 * count);
    previous_yield = window_.cut(c.taucv, 1);
    friction.previous_yield = previous_yield.data();
  }
  if (!previous.empty()) {
    friction.previous_traction = previous.data();
    friction.previous_pressure = &previous[2 * count];
  }
  if (c.yields()) {
    flow_.resize(2 * count);
    yield_.resize(count);
    friction.flow = flow_.data();
    friction.found_yield = yield_.data();
  }

  std::vector<int> missing;
  std::vector<double> pressure = window_.cut(pressure_.data(), 1);
  fftlift_contact_patch patch = normal_problem(c, pressure.data(), missing);
  if (!c.is_coupled()) {
    patch.mx = static_cast<std::int64_t>(window_.width());
    patch.my = static_cast<std::int64_t>(window_.height());
    patch.given = given_pressure;
    patch.load = std::accumulate(pressure.begin(), pressure.end(), 0.0,
                                 [](double a, double b) { return std::max(a, b); });
    patch.gap = coefficients.data();  // Any finite numbers will do.
    patch.missing = nullptr;
  }
  traction_ = window_.cut(c.ps, 2);
  slip_.resize(2 * count);
  state_.resize(count);
  patch.friction = &friction;
  patch.traction = traction_.data();
  patch.slip = slip_.data();
  patch.state = state_.data();
  result_ = solve_patch(batch, patch, c.eps);
  creepage_ = rolled_in(c) / c.dq * Vector{result_.creepage[0], result_.creepage[1]};
  if (!c.is_coupled()) return;
  pressure_ = std::move(pressure);
  approach_ = result_.approach;
  force_ = result_.force;
  normal_iterations_ = result_.iterations - static_cast<int>(result_.friction_iterations);
}

double CaseSolution::difference(const Case& c) const {
  std::vector<double> ours(3 * c.elements());
  window_.paste(traction_, ours.data(), 2);
  std::copy(pressure_.begin(), pressure_.end(), &ours[2 * c.elements()]);
  const auto relative = [&](std::size_t first, std::size_t end, double least) {
    double errors = 0;
    double squares = 0;
    for (std::size_t i = first; i < end; ++i) {
      errors += (ours[i] - c.ps[i]) * (ours[i] - c.ps[i]);
      squares += c.ps[i] * c.ps[i];
    }
    return errors == 0 ? 0 : std::sqrt(errors / std::max(squares, least));
  };
  // Tractions that are next to nothing are compared with a thousandth of the pressures.
  const double least =
      1e-6 * std::inner_product(pressure_.begin(), pressure_.end(), pressure_.begin(), 0.0);
  const double tangential = relative(0, 2 * c.elements(), least);
  const double normal = relative(2 * c.elements(), ours.size(), least);
  return std::isnan(tangential + normal) ? HUGE_VAL : std::max(tangential, normal);
}

void CaseSolution::write(Case& c) const {
  c.itcg = normal_iterations_;
  c.itgs = static_cast<int>(result_.friction_iterations);
  window_.paste(traction_, c.ps, 2);
  if (c.is_whole()) {
    std::copy(pressure_.begin(), pressure_.end(), c.ps + 2 * c.elements());
    for (std::size_t i = 0; i < c.elements(); ++i)
      c.el[i] = pressure_[i] > 0 ? FFTLIFT_ADHESION : FFTLIFT_OUTSIDE;
    c.digits[norm] == 0 ? void(*c.fntrue = force_) : void(*c.pen = approach_);
  }
  if (c.has_friction()) write_friction(c);
  if (c.yields()) write_layer(c);
}

// CONTACT has the same codes for the states. An element that it counts as in contact must stay so,
// even with no pressure.
void CaseSolution::write_friction(Case& c) const {
  window_.paste(slip_, c.ss, 2);
  for (std::size_t i = 0; i < c.elements(); ++i) {
    if (c.el[i] > 0) c.el[i] = FFTLIFT_SLIP;
    if (c.is_whole()) c.mus[i] = fstat_at(c, i);
  }
  window_.for_each(1, [&](std::size_t inner, std::size_t i) {
    if (state_[inner] != FFTLIFT_OUTSIDE) c.el[i] = state_[inner];
  });
  if (c.digits[force] >= 1) *c.cksi = creepage_.x;
  if (c.digits[force] == 2) *c.ceta = creepage_.y;
  const double squares =
      std::inner_product(traction_.begin(), traction_.end(), traction_.begin(), 0.0);
  c.err = std::max(c.eps, 1e-12) *
          std::sqrt(squares / static_cast<double>(std::max<std::int64_t>(result_.elements, 1)));
}

// The plastic displacement is the particle's of a step earlier, plus this step's flow. In steady
// rolling that particle is the element ahead.
void CaseSolution::write_layer(Case& c) const {
  const std::size_t elements = c.elements();
  window_.paste(flow_, c.upls, 2);
  if (c.is_steady()) std::fill_n(c.taucs, elements, c.tau_c0);
  window_.for_each(1, [&](std::size_t inner, std::size_t i) {
    if (c.el[i] > 0) c.taucs[i] = yield_[inner];
  });
  const auto mx = static_cast<std::size_t>(c.mx);
  const bool is_forward = std::cos(c.chi) > 0;
  for (std::size_t k = 0; k < elements; ++k) {
    const std::size_t i = is_forward ? elements - 1 - k : k;
    const std::size_t ahead = is_forward ? i + 1 : i - 1;
    const bool is_carried = c.is_steady() && k % mx != 0;
    if (is_carried) c.taucs[i] = std::max(c.taucs[i], c.taucs[ahead]);
    for (const std::size_t grid : {std::size_t{0}, elements}) {
      if (c.is_steady()) c.uplv[grid + i] = is_carried ? c.upls[grid + ahead] : 0;
      if (c.is_steady() || c.el[i] > 0) c.upls[grid + i] += c.uplv[grid + i];
    }
  }
}

}  // namespace fftlift::contact::adapter
