// The local step t -> t', whose fixed point meets the conditions of friction. With S the motion of
// one step and L a constant flexibility:
//
//   t'(i) = project(t(i) - S(i) / L)                              in a shift or transient rolling
//   t'(i) = project(t(i) - S(i) / L + t'(ahead) - t(ahead))       in steady rolling
//
// The projection scales a traction back to its bound, and the laws only change that bound. An
// iteration is one 2 x 2 convolution for S, and this step. In steady rolling the step marches along
// each row from the leading edge, as Kalker's FASTSIM does, but here it corrects the exact slip.
// Anderson's method accelerates it, over 11 pairs that are kept in single precision.
//
// L is A(0) s^0.4 in steady rolling and 0.6 A(0) s^0.72 otherwise, where s = p.A p / (A(0) p.p)
// comes from the normal problem. That is fitted to random cases, and making it depend on the
// creepage too saves under 5 %. If the residual stops halving, the pairs are dropped and L is
// doubled, up to eightfold.
//
// A given force needs no outer loop. In steady rolling its creepage joins the unknowns. Otherwise,
// or if that stalls, balance.hpp finds it. With two materials, the normal and tangential problems
// alternate. Each round is solved only as exactly as the last one's change warrants, and is damped
// if that change does not fall.
#pragma once

#include "solvers/contact/tangential/body.hpp"

namespace fftlift::contact {

// This runs after the displacement by t has been computed. If a march follows, it stores only what
// t' adds to the t' of the element ahead.
struct Trial : FrictionBody {
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    at(i, trial_place(i), ahead_of(column_of(i)) == 0);
  }

  // The CPU's march needs only the bound of an element outside the contact.
  void on_cpu(std::int64_t first, std::int64_t end) const {
    for_each_place(first, end, [&](std::int64_t i, int place, bool leads) {
      pressure[i] != 0 ? at(i, place, leads) : void(bounds[place] = 0);
    });
  }

 private:
  FFTLIFT_INLINE void at(std::int64_t i, int place, bool leads) const {
    const double stiffness = s->friction.stiffness;
    const Vector moved = traction[i] - stiffness * motion_at(i);
    const double bound = friction_bound_at(i);
    const bool marches = variant.steady() && !s->balances();
    const Vector ahead = variant.steady() && !leads ? traction[i + heading()] : Vector{};
    trial.set(place, marches ? moved - ahead : project(moved, bound_on(moved, i, stiffness)));
    bounds[place] = bound;
  }
};

// What a march knows of a particle: under Coulomb's friction alone, only its traction.
struct SlidingParticle {
  Vector traction;

  FFTLIFT_INLINE static SlidingParticle entering(const FrictionScalars& /*laws*/) { return {}; }
  FFTLIFT_INLINE void move(Vector added, double bound) {
    traction = project(traction + added, bound);
  }
};

struct YieldingParticle {
  Vector traction;
  double yield, slope;

  FFTLIFT_INLINE static YieldingParticle entering(const FrictionScalars& f) {
    return {{}, f.layer.first_yield, f.layer.slope(f.stiffness)};
  }
  FFTLIFT_INLINE void move(Vector added, double friction_bound) {
    const Vector moved = traction + added;
    const double bound =
        std::fmin(friction_bound, YieldingLayer::bound(length(moved), yield, slope));
    traction = project(moved, bound);
    yield = std::fmax(yield, bound);
  }
};

// It goes along each row from the leading edge, as Kalker's FASTSIM does.
template <class Particle>
struct March : FrictionBody {
  std::int64_t count = height;

  FFTLIFT_INLINE void operator()(std::int64_t row) const {
    const auto pitch = static_cast<int>(column_pitch());
    Particle particle = Particle::entering(s->friction);
    int place = static_cast<int>(width - 1) * pitch + static_cast<int>(row);
    for (; place >= 9 * pitch; place -= 10 * pitch) advance<10>(particle, place, pitch);
    for (; place >= 0; place -= pitch) advance<1>(particle, place, pitch);
  }

  // Many rows go on together, so that none waits for its own square roots.
  void on_cpu(std::int64_t first, std::int64_t end) const {
    const std::int64_t pitch = column_pitch();
    std::array<Particle, 64> particles;
    for (; first < end; first += std::int64_t{particles.size()}) {
      particles.fill(Particle::entering(s->friction));
      const auto rows = std::min<std::int64_t>(end - first, particles.size());
      for (std::int64_t column = width - 1; column >= 0; --column) {
        Particle* particle = particles.data();
        for (std::int64_t place = column * pitch + first; place < column * pitch + first + rows;
             ++place, ++particle) {
          bounds[place] == 0 ? void(particle->traction = {})
                             : particle->move(trial[place], bounds[place]);
          trial.set(place, particle->traction);
        }
      }
    }
  }

 private:
  // The loads of all steps wait for memory together.
  template <int Steps>
  FFTLIFT_INLINE void advance(Particle& particle, int place, int pitch) const {
    Vector added[Steps];  // NOLINT(*-avoid-c-arrays)
    double bound[Steps];  // NOLINT(*-avoid-c-arrays)
    FFTLIFT_UNROLL
    for (int k = 0; k < Steps; ++k) {
      added[k] = trial[place - k * pitch];
      bound[k] = bounds[place - k * pitch];
    }
    FFTLIFT_UNROLL
    for (int k = 0; k < Steps; ++k) {
      particle.move(added[k], bound[k]);
      trial.set(place - k * pitch, particle.traction);
    }
  }
};

}  // namespace fftlift::contact
