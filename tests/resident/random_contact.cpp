// Seeded random problems of contact.
#include <algorithm>
#include <cmath>
#include <complex>

#include "resident/friction_case.hpp"
#include "resident/half_space.hpp"

namespace fftlift::test {
namespace {

struct Dice {
  std::mt19937& random;

  double uniform() { return static_cast<double>(random()) / 0x1p32; }
  double between(double low, double high) { return low * std::pow(high / low, uniform()); }
  bool one_in(unsigned count) { return random() % count == 0; }
};

// This is the pressure of the sphere with which a FrictionCase begins.
constexpr double typical_pressure = 480;

void roughen(FrictionCase& c, Dice& dice) {
  if (dice.one_in(4)) {
    for (double& h : c.gap) h += 0.05 * FrictionCase::depth * dice.uniform();
    for (int spike = 0; spike < 4; ++spike) {
      const std::size_t k = dice.random() % c.elements();
      c.gap[k] = -FrictionCase::depth * dice.between(0.1, 10);
    }
  }
  if (dice.one_in(4)) c.load.hardness = typical_pressure * dice.between(0.2, 2);
  if (!dice.one_in(4)) return;
  const auto lowest = std::min_element(c.gap.begin(), c.gap.end());
  for (double& h : c.gap) {
    c.missing.push_back(&h != &*lowest && dice.one_in(6) ? 1 : 0);
    if (c.missing.back() != 0) h = NAN;
  }
}

void add_fields(FrictionCase& c, Dice& dice) {
  const double creepage = std::hypot(c.friction.creepage[0], c.friction.creepage[1]);
  const bool has_coefficients = dice.one_in(3);
  const bool has_creepages = dice.one_in(3);
  for (std::size_t k = 0; k < c.elements() && has_coefficients; ++k)
    c.coefficients.push_back(dice.one_in(20) ? 0 : dice.between(0.1, 0.6));
  for (std::size_t k = 0; k < 2 * c.elements() && has_creepages; ++k)
    c.creepages.push_back(creepage * (2 * dice.uniform() - 1));
}

// `distance` is the slip of one step at which the contact saturates.
void add_falling(fftlift_contact_friction& f, Dice& dice, double step, double distance) {
  f.law = 1 + static_cast<int>(dice.random() % 3);
  f.speed = 30000;
  f.duration = step / f.speed;
  for (const int term : {0, 1}) {
    f.fall[term] = term == 0 || dice.one_in(2) ? dice.between(0.02, 0.2) : 0;
    f.half_speed[term] = distance / f.duration * dice.between(2, 100);
  }
  f.memory = dice.one_in(3) ? 0 : distance * dice.between(0.3, 10);
  f.least_speed = dice.one_in(2) ? 1 : 0;
}

}  // namespace

FrictionCase FrictionCase::random(std::mt19937& random, int least, int most) {
  Dice dice{random};
  const auto size = [&] {
    return least + static_cast<std::int64_t>(dice.uniform() * (most - least + 1));
  };
  const std::int64_t mx = size();
  FrictionCase made(mx, size());
  const double stretch = std::sqrt(dice.between(0.1, 10));
  const double a = 3 * stretch;
  const double b = 3 / stretch;
  const double ripple = dice.uniform() < 1.0 / 3 ? 0.15 : 0;
  const Triple wave{dice.between(2, 8), dice.between(2, 8), dice.between(1, 7)};
  const double share = 1 / (1 + std::pow(stretch, 0.9));
  made.make_gap(2.3 * a / static_cast<double>(mx), 2.3 * b / static_cast<double>(made.options.my),
                [&](double x, double y) {
                  return depth * (share * x * x / (a * a) + (1 - share) * y * y / (b * b) +
                                  ripple * (1 + std::cos(wave[0] * x / a + wave[2]) *
                                                    std::cos(wave[1] * y / b)));
                });
  fftlift_contact_friction& f = made.friction;
  f.motion = 1 + static_cast<int>(3 * dice.uniform());
  const double saturation = mu * depth /
                            (f.motion == FFTLIFT_SHIFT            ? 1
                             : f.motion == FFTLIFT_STEADY_ROLLING ? a
                                                                  : made.options.dx);
  const double length = saturation * dice.between(0.01, 30);
  const std::complex<double> creepage = std::polar(length, 2 * M_PI * dice.uniform());
  f.creepage[0] = creepage.real();
  f.creepage[1] = creepage.imag();
  const double turn = dice.uniform();
  f.spin = turn < 0.25 ? 0 : std::copysign(saturation / 3 * dice.between(0.01, 30), turn - 0.6);
  return made;
}

FrictionCase FrictionCase::with_laws(std::mt19937& random, int least, int most) {
  Dice dice{random};
  FrictionCase made = FrictionCase::random(random, least, most);
  fftlift_contact_friction& f = made.friction;
  const double dx = made.options.dx;
  if (dice.one_in(4)) made.options.shear_modulus[1] = shear * dice.between(0.05, 1);
  roughen(made, dice);
  add_fields(made, dice);
  if (f.motion != FFTLIFT_SHIFT && dice.one_in(3)) f.direction = M_PI;
  if (f.motion == FFTLIFT_TRANSIENT_ROLLING) {
    if (dice.one_in(3)) f.direction = 2 * M_PI * dice.uniform();
    if (dice.one_in(2)) f.step = dx * (dice.one_in(2) ? dice.between(0.3, 4) : 2);
  }
  if (dice.one_in(3)) {
    f.layer_modulus = shear / 10;
    f.layer_thickness = dice.between(0.005, 2);
  }
  if (dice.one_in(3)) {
    f.layer_yield = mu * typical_pressure * dice.between(0.1, 1.2);
    f.layer_hardening = dice.one_in(3) ? 0 : dice.between(1e2, 1e6);
  }
  const double distance = mu * depth * (f.motion == FFTLIFT_STEADY_ROLLING ? dx / 3 : 1);
  if (dice.one_in(3)) add_falling(f, dice, dx, distance);
  return made;
}

// The share is one that friction can carry at any speed. A layer that never hardens may not.
void FrictionCase::step_on_randomly(std::mt19937& random) {
  Dice dice{random};
  if (friction.motion != FFTLIFT_STEADY_ROLLING) step_on();
  give_force(result.force * (dice.one_in(2) ? dice.between(0.01, 0.1) : dice.between(0.3, 0.99)));
  const double fall = friction.fall[0] + friction.fall[1];
  const bool can_carry = (friction.layer_yield == 0 || friction.layer_hardening > 0) &&
                         (fall == 0 || coefficients.empty());
  if (dice.one_in(2) && can_carry) {
    const double share = mu / (mu + fall) * (1 - dice.between(0.001, 1));
    const std::complex<double> force = std::polar(share, 2 * M_PI * dice.uniform());
    friction.force_is_share = friction.force_given[0] = 1;
    friction.force_given[1] = dice.one_in(3) ? 0 : 1;
    friction.force[0] = force.real();
    friction.force[1] = force.imag();
  }
  load.warm_start = dice.one_in(2) ? 1 : 0;
  if (!dice.one_in(2)) return;
  const double size = std::pow(10, 100 * dice.uniform() - 50);
  for (double& p : pressure) p = dice.one_in(3) ? 0 : size * dice.uniform();
  for (double& t : traction) t = size * (dice.uniform() - 0.5);
}

}  // namespace fftlift::test
