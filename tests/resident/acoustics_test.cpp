#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/rig.hpp"
#include "solvers/acoustics/medium.hpp"
#include "solvers/acoustics/stepper.hpp"
#include "support/backend.hpp"

namespace fftlift::test {
namespace {

// A random medium, with the scheme written plainly beside the stepper.
template <class Real>
struct Room {
  using Values = std::vector<Real>;

  Room(std::size_t width, std::size_t height, unsigned seed) : nx(width), ny(height), random(seed) {
    for (int& edge : options.edges) edge = static_cast<int>(random() % 3);
    for (std::size_t probe = 0; probe < cells.size(); ++probe)
      cells[probe] = static_cast<std::int64_t>(random() % (probe % 2 == 0 ? nx : ny));
    options.dt = acoustic::stable_step(options);
  }

  Values noise(std::size_t count, Real low, Real high) {
    Values values(count);
    for (Real& value : values) value = std::uniform_real_distribution<Real>(low, high)(random);
    return values;
  }

  void create(Rig& rig) {
    stepper = acoustic::Stepper::make(rig.solvers, options, std::nullopt);
    stepper->set({p.data(), u.data(), v.data()});
  }

  // `outwards` is 1 on the high edge and -1 on the low one.
  Real on_edge(int edge, Real velocity, std::size_t cell, double spacing, double outwards) const {
    if (edge == FFTLIFT_EDGE_RIGID) return 0;
    const double inertia = density[cell] * spacing / 2 / options.dt;
    const double drag = edge == FFTLIFT_EDGE_ABSORBING ? density[cell] * speed[cell] / 2.0 : 0;
    return static_cast<Real>(((inertia - drag) * velocity + outwards * p[cell]) / (inertia + drag));
  }

  void step_plainly() {
    const auto push = [&](Real& velocity, std::size_t low, std::size_t high, double spacing) {
      velocity -= static_cast<Real>(2 * options.dt / (density[low] + density[high]) *
                                    (p[high] - p[low]) / spacing);
    };
    for (std::size_t c = 0; c < p.size(); ++c) {
      const std::size_t west = c + c / nx;
      if (c % nx > 0) push(u[west], c - 1, c, options.dx);
      if (c >= nx) push(v[c], c - nx, c, options.dy);
      if (c % nx == 0) u[west] = on_edge(options.edges[0], u[west], c, options.dx, -1);
      if (c % nx == nx - 1) u[west + 1] = on_edge(options.edges[1], u[west + 1], c, options.dx, 1);
      if (c < nx) v[c] = on_edge(options.edges[2], v[c], c, options.dy, -1);
      if (c + nx >= p.size()) v[c + nx] = on_edge(options.edges[3], v[c + nx], c, options.dy, 1);
    }
    for (std::size_t c = 0; c < p.size(); ++c) {
      p[c] -= static_cast<Real>(
          density[c] * speed[c] * speed[c] * options.dt *
          ((u[c + c / nx + 1] - u[c + c / nx]) / options.dx + (v[c + nx] - v[c]) / options.dy));
    }
  }

  // Advances both, and returns their largest difference in any trace or field.
  double advance(std::size_t steps) {
    const Values signals = noise(3 * steps, -1, 1);
    Values traces(2 * steps, NAN);
    stepper->advance(static_cast<std::int64_t>(steps), signals.data(), traces.data());
    const auto at = [&](std::size_t probe) -> Real& {
      return p[static_cast<std::size_t>(cells[2 * probe + 1]) * nx +
               static_cast<std::size_t>(cells[2 * probe])];
    };
    Values expected;
    for (std::size_t step = 0; step < steps; ++step) {
      step_plainly();
      for (std::size_t source = 0; source < 3; ++source) at(source) += signals[3 * step + source];
      expected.insert(expected.end(), {at(2), at(3)});
    }
    std::array<Values, 3> found{Values(p.size()), Values(u.size()), Values(v.size())};
    stepper->get({found[0].data(), found[1].data(), found[2].data()});
    return std::max(
        {apart(traces, expected), apart(found[0], p), apart(found[1], u), apart(found[2], v)});
  }

  static double apart(const Values& a, const Values& b) {
    double worst = 0;
    for (std::size_t i = 0; i < a.size(); ++i)
      worst = std::isnan(a[i]) ? HUGE_VAL : std::max<double>(worst, std::abs(a[i] - b[i]));
    return worst;
  }

  std::size_t nx, ny;
  std::mt19937 random;
  Values density = noise(nx * ny, 0.5, 4), speed = noise(nx * ny, 0.5, 2);
  Values p = noise(nx * ny, -1, 1), u = noise((nx + 1) * ny, -1, 1),
         v = noise(nx * (ny + 1), -1, 1);
  std::array<std::int64_t, 8>
      cells{};  // Three sources, the last of which is also the first receiver.
  fftlift_acoustics_options options{
      sizeof options,
      static_cast<std::int64_t>(nx),
      static_cast<std::int64_t>(ny),
      0.5,
      0.7,
      0,
      density.data(),
      speed.data(),
      3,
      2,
      cells.data(),
      &cells[4],
      {},
      sizeof(Real) == sizeof(double) ? FFTLIFT_DOUBLE : FFTLIFT_SINGLE,
      0};

  std::unique_ptr<acoustic::Stepper> stepper;
};

template <class Real>
void expect_rooms_as_plain_scheme(double most) {
  Rig rig(backend_settings());
  for (unsigned trial = 0; trial < 30; ++trial) {
    Room<Real> room(trial == 7 ? 300 : 1 + trial * 7 % 23, 1 + trial * 5 % 17, trial);
    room.create(rig);
    EXPECT_LT(room.advance(3), most) << trial;
    EXPECT_LT(room.advance(trial % 10 == 0 ? 600 : 20), most) << trial;
  }
  EXPECT_EQ(rig.engine.gpu_calls(), has_device() ? 60U : 0U);
}

TEST(Acoustics, RandomRoomsMatchThePlainScheme) {
  expect_rooms_as_plain_scheme<double>(1e-11);
  expect_rooms_as_plain_scheme<float>(3e-3);
}

TEST(Acoustics, EdgesReflectInvertOrAbsorbAPulse) {
  Rig rig(backend_settings());
  for (const auto& [edge, echo] :
       {std::pair{FFTLIFT_EDGE_RIGID, 1}, {FFTLIFT_EDGE_FREE, -1}, {FFTLIFT_EDGE_ABSORBING, 0}}) {
    Room<double> pipe(200, 1, 1);
    std::fill(pipe.density.begin(), pipe.density.end(), 3);
    std::fill(pipe.speed.begin(), pipe.speed.end(), 2);
    pipe.options.edges[0] = pipe.options.edges[1] = edge;
    pipe.options.edges[2] = pipe.options.edges[3] = FFTLIFT_EDGE_RIGID;
    pipe.options.dt = 0.125;
    for (std::size_t i = 0; i < 200; ++i)
      pipe.p[i] = std::exp(-std::pow((static_cast<double>(i) - 99.5) / 15, 2));
    pipe.create(rig);
    pipe.stepper->set({pipe.p.data(), nullptr, nullptr});
    pipe.stepper->advance(400, nullptr, nullptr);
    pipe.stepper->get({pipe.p.data(), nullptr, nullptr});
    EXPECT_NEAR(pipe.p[100], echo, 0.005);
  }
}

// With free edges, the checkerboard has exactly the frequency of the limit.
TEST(Acoustics, TheNamedStepAndTheLimitAreStableInSinglePrecision) {
  Rig rig(backend_settings());
  for (unsigned trial = 0; trial < 8; ++trial) {
    Room<float> room(16, 16, trial);
    std::fill(room.density.begin(), room.density.end(), room.density[0]);
    std::fill(room.speed.begin(), room.speed.end(), room.speed[0]);
    std::fill_n(room.options.edges, 4, FFTLIFT_EDGE_FREE);
    room.options.dt = trial % 2 == 0 ? acoustic::stable_step(room.options)
                                     : 1 / (room.speed[0] * std::hypot(1 / 0.5, 1 / 0.7));
    std::fill(room.p.begin(), room.p.end(), 0);
    room.p[100] = 1;
    room.create(rig);
    room.stepper->set({room.p.data(), nullptr, nullptr});
    room.stepper->advance(48000, nullptr, nullptr);
    room.stepper->get({room.p.data(), nullptr, nullptr});
    EXPECT_LT(Room<float>::apart(room.p, std::vector<float>(256)), 10) << trial;
  }
}

TEST(Acoustics, BadInputGetsAClearError) {
  Rig rig(backend_settings());
  const auto expect_error = [&](const char* part, auto spoil) {
    Room<double> room(6, 5, 1);
    std::string message;
    try {
      spoil(room);
      room.create(rig);
      const std::array<double, 3> signals{0, NAN, 0};
      room.stepper->advance(1, signals.data(), nullptr);
    } catch (const Error& error) {
      message = error.what();
    }
    EXPECT_NE(message.find(part), std::string::npos) << part << ": " << message;
  };
  expect_error("the largest stable one is 0.203433", [](Room<double>& room) {
    std::fill(room.density.begin(), room.density.end(), 3);
    std::fill(room.speed.begin(), room.speed.end(), 2);
    room.options.dt = 0.2035;
  });
  expect_error("the density is not above 0 at element (1, 1)",
               [](Room<double>& room) { room.density[7] = 0; });
  expect_error("the speed of sound is not finite", [](Room<double>& room) { room.speed[7] = NAN; });
  expect_error("the velocity v is not finite", [](Room<double>& room) { room.v[7] = NAN; });
  expect_error("a receiver at (6, ", [](Room<double>& room) { room.cells[6] = 6; });
  expect_error("an edge is not", [](Room<double>& room) { room.options.edges[2] = 3; });
  expect_error("a signal is not finite at element (1, 0)", [](Room<double>&) {});
}

TEST(Acoustics, AfterAnyFailedDeviceCallTheCpuGoesOn) {
  FFTLIFT_STAND_IN_ONLY();
  const QuietStderr quiet;
  for (long call = 1, failed = 1; failed != 0; call += 2) {
    Rig rig(device_settings(mebibyte));
    rig.stand_in.failing_call = call;
    rig.stand_in.severity = static_cast<DeviceError::Severity>(call % 3);
    Room<double> room(5, 4, 2);
    room.create(rig);
    for (const std::size_t steps : {4U, 7U, 5U})
      ASSERT_LT(room.advance(steps), 1e-12) << "failing call " << call;
    failed = rig.stand_in.has_failed() ? 1 : 0;
  }
}

TEST(Acoustics, ALongRunSurvivesALateFailure) {
  FFTLIFT_STAND_IN_ONLY();
  const QuietStderr quiet;
  Rig rig;
  Room<double> room(3, 2, 2);
  room.create(rig);
  EXPECT_LT(room.advance(20700), 1e-8);
  rig.stand_in.severity = DeviceError::Severity::device_lost;
  rig.stand_in.failing_call = rig.stand_in.calls + 9;
  EXPECT_LT(room.advance(50), 1e-8);
  EXPECT_EQ(rig.engine.gpu_calls(), 1U);
}

TEST(Acoustics, TheStateMovesToTheGpuOnceThatPays) {
  if (!has_device()) GTEST_SKIP() << "needs a device";
  Rig rig(automatic_settings());
  Room<double> room(100, 90, 3);
  room.create(rig);
  EXPECT_LT(room.advance(5), 1e-12);
  EXPECT_EQ(rig.calls("warming_up"), 1U);
  EXPECT_GT(rig.solvers.forgone_nanoseconds, 0);
  rig.solvers.forgone_nanoseconds = 400'000'000;
  EXPECT_LT(room.advance(5), 1e-12);
  EXPECT_EQ(rig.engine.gpu_calls(), 1U);
}

TEST(Acoustics, VerifyPassesItsResultAndCatchesAPlantedError) {
  if (!has_device()) GTEST_SKIP() << "needs a device";
  const QuietStderr quiet;
  Rig rig(verifying_settings());
  Room<double> room(12, 9, 3);
  room.create(rig);
  EXPECT_LT(room.advance(300), 1e-11);
  EXPECT_EQ(totals_of(rig.engine.summary()).verified_calls, 2U);
  EXPECT_EQ(totals_of(rig.engine.summary()).wrong_calls, 0U);
  rig.stand_in.flips_bits = true;
  EXPECT_LT(room.advance(1), 1e-11);
  EXPECT_EQ(rig.engine.gpu_calls(), backend() == Backend::stand_in ? 1U : 2U);
}

// After one step, a wrong velocity has not yet reached any pressure.
TEST(Acoustics, VerifyCatchesAnErrorInEitherVelocityAlone) {
  FFTLIFT_STAND_IN_ONLY();
  const QuietStderr quiet;
  using Fields = acoustic::Fields<double>;
  for (const auto velocity : {&Fields::u, &Fields::v}) {
    Rig rig(verifying_settings());
    Room<double> room(12, 9, 3);
    room.create(rig);
    rig.stand_in.after_kernel = [&](const Kernel& kernel) {
      if (const auto* const step = body_as<acoustic::Step<double>>(kernel))
        (step->to.*velocity)[step->pitch + 1] *= 1 + 1e-6;
    };
    EXPECT_LT(room.advance(1), 1e-12);
    EXPECT_EQ(totals_of(rig.engine.summary()).wrong_calls, 1U);
    EXPECT_EQ(rig.calls("gpu_failed"), 1U);
  }
}

}  // namespace
}  // namespace fftlift::test
