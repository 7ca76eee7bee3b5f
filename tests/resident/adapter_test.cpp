// The adapter's decisions and conventions, on arrays that are laid out as CONTACT's are.
#include "solvers/contact/adapter/adapter.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <thread>

#include "report/report.hpp"
#include "resident/friction_case.hpp"
#include "resident/half_space.hpp"
#include "solvers/contact/solver.hpp"
#include "support/backend.hpp"

namespace fftlift::test {
namespace {

namespace adapter = contact::adapter;
using Values = std::vector<double>;

// The influence coefficients of a case, by direct sums.
adapter::Samples samples_of(const FrictionCase& from, std::complex<double> ahead) {
  fftlift_contact_options four = from.options;
  four.mx = four.my = 2;
  adapter::Samples samples{};
  for (std::size_t load = 0; load < 3; ++load) {
    Values loads(12);
    loads[4 * load + 3] = 1;
    const auto moved = displacements(four, {loads.begin() + 8, loads.end()},
                                     {loads.begin(), loads.begin() + 8}, ahead);
    for (std::size_t k = 0; k < 12; ++k)
      samples.at(load).at(k / 4).at(k / 2 % 2).at(k % 2) = moved[k % 4].at(k / 4);
  }
  return samples;
}

// What CONTACT would hold of a case when it has prepared it.
class Prepared {
 public:
  explicit Prepared(const FrictionCase& from) : n_(from.elements()) {
    const fftlift_contact_friction& f = from.friction;
    const fftlift_contact_options& o = from.options;
    const bool rolls = f.motion != FFTLIFT_SHIFT;
    const std::complex<double> step =
        rolls ? std::polar(f.step > 0 ? f.step : o.dx, f.direction) : 0;
    c.size = sizeof c;
    c.digits[adapter::tang] = f.motion;
    c.digits[adapter::norm] = from.load.given == FFTLIFT_GIVEN_FORCE ? 1 : 0;
    c.digits[adapter::force] = f.force_given[0] + f.force_given[1];
    c.digits[adapter::gencr] = 2;
    c.digits[adapter::iplan] = 1;
    c.mx = static_cast<int>(o.mx);
    c.my = static_cast<int>(o.my);
    c.maxout = 20;
    c.nvf = 1;
    c.dx = o.dx;
    c.dy = o.dy;
    c.dq = rolls ? std::abs(step) : 1;
    c.chi = f.direction;
    c.eps = 1e-8;
    take_materials(o);
    c.muscal = fstat[0] = f.coefficient;
    c.fxrel = f.force[0];
    c.fyrel = f.force[1];
    c.cs = samples_of(from, 0);
    c.cv = samples_of(from, step);
    pen_ = fntrue_ = from.load.value;
    for (std::size_t i = 0; i < n_; ++i) {
      const auto k = static_cast<std::int64_t>(i);
      hs[i] =
          -c.dq * (f.creepage[0] - f.spin * (centre_of(k / o.mx, o.my, o.dy) + step.imag() / 6));
      hs[n_ + i] =
          -c.dq * (f.creepage[1] + f.spin * (centre_of(k % o.mx, o.mx, o.dx) + step.real() / 6));
      hs[2 * n_ + i] = from.gap[i];
    }
    std::copy(from.previous_traction.begin(), from.previous_traction.end(), pv_.data());
    std::copy(from.previous_pressure.begin(), from.previous_pressure.end(), &pv_[2 * n_]);
    point_to_the_arrays();
  }
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;

  // As CONTACT's own routine for friction does, once it has these pressures.
  void leave_only_friction(const FrictionCase& solved) {
    const fftlift_contact_friction& f = solved.friction;
    const bool steady = f.motion == FFTLIFT_STEADY_ROLLING;
    c.digits[adapter::solver] = steady ? adapter::steady_gs : adapter::convex_gs;
    c.digits[adapter::mater] = 4;
    c.flx_3bl = f.layer_thickness > 0 ? f.layer_thickness / f.layer_modulus : 0;
    c.tau_c0 = f.layer_yield;
    c.k_tau = f.layer_hardening;
    fntrue_ = solved.result.force;
    const auto before =
        displacements(solved.options, {&pv_[2 * n_], pv_.data() + 3 * n_},
                      {pv_.data(), &pv_[2 * n_]}, f.motion == FFTLIFT_SHIFT ? 0 : c.dq);
    for (std::size_t i = 0; i < n_; ++i) {
      for (const std::size_t k : {i, n_ + i})
        wsfix_[k] = -hs[k] - before[i].at(k / n_) - c.flx_3bl * pv_[k];
      ps[2 * n_ + i] = solved.pressure[i];
      el[i] = solved.pressure[i] > 0 ? 1 : 0;
      mus[i] = f.coefficient;
      taucv[i] = solved.previous_yield.empty() ? c.tau_c0 : solved.previous_yield[i];
    }
    c.wsfix = wsfix_.data();
  }

  // The greatest difference from another answer to the same case, over the peak pressure.
  double distance_to(const FrictionCase& solved) const {
    double worst = 0;
    for (std::size_t i = 0; i < 3 * n_; ++i)
      worst = std::max(
          worst, std::abs(ps[i] - (i < 2 * n_ ? solved.traction[i] : solved.pressure[i - 2 * n_])));
    return worst / *std::max_element(solved.pressure.begin(), solved.pressure.end());
  }

 private:
  // Works out Kalker's G, nu and K.
  void take_materials(const fftlift_contact_options& o) {
    c.gg = {o.shear_modulus[0], o.shear_modulus[1]};
    c.poiss = {o.poisson_ratio[0], o.poisson_ratio[1]};
    c.ga = 2 / (1 / c.gg[0] + 1 / c.gg[1]);
    c.nu = c.ga / 2 * (c.poiss[0] / c.gg[0] + c.poiss[1] / c.gg[1]);
    c.ak = c.ga / 4 * ((1 - 2 * c.poiss[0]) / c.gg[0] - (1 - 2 * c.poiss[1]) / c.gg[1]);
    c.nt_cpl = c.ak != 0 ? 1 : 0;
  }
  void point_to_the_arrays() {
    c.hs = hs.data();
    c.pv = pv_.data();
    c.fstat = fstat.data();
    c.facdt = facdt.data();
    c.taucv = taucv.data();
    c.pen = &pen_;
    c.fntrue = &fntrue_;
    c.cksi = &cksi_;
    c.ceta = &ceta_;
    c.ps = ps.data();
    c.ss = ss.data();
    c.mus = mus.data();
    c.taucs = taucs.data();
    c.upls = upls.data();
    c.uplv = uplv.data();
    c.el = el.data();
  }

  std::size_t n_;
  Values pv_ = Values(3 * n_), wsfix_ = pv_;
  double pen_, fntrue_, cksi_ = 0, ceta_ = 0;

 public:
  adapter::Case c{};
  Values hs = pv_, ps = pv_, ss = pv_, upls = pv_, uplv = pv_;
  Values fstat = Values(n_), mus = fstat, taucs = fstat, taucv = fstat, facdt = Values(n_, 1);
  std::vector<int> el = std::vector<int>(n_);
};

// FFTLIFT_ROUTE=cpu would leave everything.
Settings adapter_settings(bool verifies = false) {
  Settings settings = has_device() ? device_settings() : automatic_settings();
  settings.verify = verifies;
  return settings;
}

class ContactAdapter : public testing::Test {
 protected:
  ContactAdapter() {
    // The contact fills only a part of this grid.
    c.make_gap(0.6, 0.7, [](double x, double y) {
      return ((x - 1) * (x - 1) + y * y) / (2 * FrictionCase::radius);
    });
    f.creepage[0] = 9e-4;
    f.creepage[1] = -4e-4;
    f.spin = 2e-4;
  }

  // Returns the reason why the case was left to CONTACT, or else an empty text.
  std::string offer(adapter::Case& offered) {
    int left = 0;
    const std::vector<Handover> before = rig.engine.summary().handovers;
    const bool taken = adapter.solve(offered, [&] { ++left; });
    EXPECT_EQ(left, taken ? 0 : 1);
    for (const Handover& now : rig.engine.summary().handovers) {
      const auto is_old = [&](const Handover& old) {
        return old.work == now.work && old.reason == now.reason && old.count == now.count;
      };
      if (std::none_of(before.begin(), before.end(), is_old)) return now.reason;
    }
    return "it was not counted";
  }

  // The plain solver's answer is checked by direct sums, and the adapter's must be the same.
  void solve() {
    ASSERT_EQ(c.solve(rig), "");
    ASSERT_EQ(c.faults(), "");
  }
  void expect_the_same(Prepared& prepared) {
    const std::uint64_t calls = rig.engine.gpu_calls();
    ASSERT_EQ(offer(prepared.c), "");
    EXPECT_EQ(rig.engine.gpu_calls() > calls, has_device());
    EXPECT_LT(prepared.distance_to(c), 1e-5);
    EXPECT_EQ(prepared.el, c.state);
    EXPECT_NEAR(*prepared.c.fntrue, c.result.force, 1e-6 * c.result.force);
    for (std::size_t i = 0; i < c.slip.size(); ++i)
      ASSERT_NEAR(prepared.ss[i], c.slip[i], 1e-7) << i;
  }
  void solve_both_ways() {
    solve();
    Prepared prepared(c);
    expect_the_same(prepared);
    EXPECT_NEAR(*prepared.c.pen, c.result.approach, 1e-8);
    EXPECT_EQ(prepared.mus, Values(c.elements(), f.coefficient));
    if (f.force_given[0] == 0) return;
    EXPECT_NEAR(*prepared.c.cksi, c.result.creepage[0], 1e-7);
    EXPECT_NEAR(*prepared.c.ceta, c.result.creepage[1], 1e-7);
  }

  Rig rig{adapter_settings(), has_device() ? StartThresholds{} : no_gpu};
  adapter::Adapter adapter{rig.solvers};
  FrictionCase c{17, 12};
  fftlift_contact_friction& f = c.friction;
};

TEST_F(ContactAdapter, TakesEachMotionWithItsHistory) {
  for (const double second_modulus : {FrictionCase::shear, 30000.0}) {
    c.options.shear_modulus[1] = second_modulus;
    for (const int motion : {FFTLIFT_STEADY_ROLLING, FFTLIFT_TRANSIENT_ROLLING, FFTLIFT_SHIFT}) {
      SCOPED_TRACE(motion);
      f.motion = motion;
      f.direction = motion == FFTLIFT_STEADY_ROLLING ? contact::pi
                    : motion == FFTLIFT_SHIFT        ? 0
                                                     : 0.7;
      f.step = motion == FFTLIFT_TRANSIENT_ROLLING ? 0.4 : 0;
      solve_both_ways();
      c.step_on();
      c.load.value *= 0.8;  // So the step before reaches beyond the contact.
    }
    c.previous_pressure = c.previous_traction = {};
  }
}

TEST_F(ContactAdapter, ForcesAreRelativeToTheLimitOfFriction) {
  f.motion = FFTLIFT_STEADY_ROLLING;
  f.creepage[0] = f.creepage[1] = 0;
  f.force_is_share = f.force_given[0] = f.force_given[1] = 1;
  f.force[0] = 0.5;
  f.force[1] = -0.3;
  solve_both_ways();
  c.options.shear_modulus[1] = 30000;
  solve_both_ways();
  c.give_force(5000);
  solve_both_ways();
}

TEST_F(ContactAdapter, TakesFrictionByRowsAndAPlanform) {
  for (std::size_t i = 0; i < c.elements(); ++i) {
    c.coefficients.push_back(0.2 + 0.02 * std::floor(static_cast<double>(i) / 17));
    c.missing.push_back(i % 17 == 9 ? 1 : 0);
  }
  solve();
  Prepared prepared(c);
  prepared.c.nvf = 12;
  for (std::size_t row = 0; row < 12; ++row) {
    prepared.fstat[row] = c.coefficients[17 * row];
    prepared.hs[2 * c.elements() + 17 * row + 9] = 1e30;
  }
  expect_the_same(prepared);
  EXPECT_EQ(prepared.mus, c.coefficients);
}

TEST_F(ContactAdapter, ALayersPlasticDisplacementAddsUpFromStepToStepAndAlongRows) {
  f.layer_modulus = 8200;
  f.layer_thickness = 0.02;
  f.layer_yield = 60;
  f.layer_hardening = 5000;
  f.creepage[0] = 4e-3;
  for (const int motion : {FFTLIFT_STEADY_ROLLING, FFTLIFT_SHIFT}) {
    f.motion = motion;
    solve();
    Prepared prepared(c);
    prepared.leave_only_friction(c);
    prepared.uplv.assign(prepared.uplv.size(), 1);
    expect_the_same(prepared);
    EXPECT_GT(c.result.flowing, 10);
    for (std::size_t i = 0; i < c.elements(); ++i) {
      if (c.state[i] == FFTLIFT_OUTSIDE) continue;
      EXPECT_NEAR(prepared.taucs[i], c.yield[i], 1e-3);
      EXPECT_NEAR(prepared.upls[i] - prepared.uplv[i], c.flow[i], 1e-7);
      EXPECT_EQ(prepared.uplv[i], motion == FFTLIFT_SHIFT ? 1 : prepared.upls[i + 1]);
    }
    c.step_on();
  }
}

TEST_F(ContactAdapter, LeavesAllElseUntouchedAndSaysWhy) {
  f.motion = FFTLIFT_STEADY_ROLLING;
  solve();
  struct Trial {
    bool is_whole;
    const char* reason;
    void (*change)(Prepared&);
  };
  // clang-format off
  for (const auto& [is_whole, reason, change] : std::vector<Trial>{
      {true, "B (the normal problem) is 2", [](Prepared& p) { p.c.digits[adapter::bound] = 2; }},
      {true, "IPLAN (the planform) is 4", [](Prepared& p) { p.c.digits[adapter::iplan] = 4; }},
      {true, "L (the friction law) is 6", [](Prepared& p) { p.c.digits[adapter::frclaw] = 6; }},
      {true, "E (extra rigid slip) is 77", [](Prepared& p) { p.c.digits[adapter::rztang] = 77; }},
      {true, "MAXOUT is under 10", [](Prepared& p) { p.c.nt_cpl = p.c.maxout = 1; }},
      {true, "not by one element", [](Prepared& p) { p.c.dq *= 0.5; }},
      {true, "longer than an element", [](Prepared& p) { p.c.digits[adapter::tang] = 2; p.c.dq *= 2; }},
      {true, "not those of this case", [](Prepared& p) { p.c.cv = p.c.cs; }},
      {true, "not those of this case", [](Prepared& p) { p.c.dy *= 1.0001; }},
      {true, "on a strip", [](Prepared& p) { p.c.digits[adapter::tang] = p.c.my = 1; }},
      {true, "do not touch", [](Prepared& p) { *p.c.pen = -1; }},
      {true, "refused", [](Prepared& p) { p.hs[3] = p.hs.back() = NAN; }},
      {true, "refused", [](Prepared& p) { p.c.digits[adapter::force] = 1; p.c.fxrel = 1.5; }},
      {false, "C (influence coefficients) is 4", [](Prepared& p) { p.c.digits[adapter::gencr] = 4; }},
      {false, "M (the material model) is 1", [](Prepared& p) { p.c.digits[adapter::mater] = 1; }},
      {false, "softens", [](Prepared& p) { p.c.tau_c0 = 50; p.c.k_tau = -1; }},
      {false, "SteadyGS", [](Prepared& p) { p.c.tau_c0 = 50; p.c.digits[adapter::solver] = adapter::convex_gs; }},
      {false, "a force is given", [](Prepared& p) { p.c.digits[adapter::force] = 1; p.facdt.assign(p.facdt.size(), 0.5); }}}) {
    // clang-format on
    Prepared prepared(c);
    if (!is_whole) prepared.leave_only_friction(c);
    change(prepared);
    const auto before = std::tuple(prepared.ps, prepared.el, prepared.ss, *prepared.c.fntrue);
    const std::string said = offer(prepared.c);
    EXPECT_NE(said.find(reason), std::string::npos) << said << ", and not " << reason;
    EXPECT_EQ(std::tuple(prepared.ps, prepared.el, prepared.ss, *prepared.c.fntrue), before);
  }
  EXPECT_NE(report_table(rig.engine.summary()).find("left, since the layer softens"),
            std::string::npos);
}

TEST_F(ContactAdapter, TheRouteCpuLeavesEverything) {
  Settings settings = adapter_settings();
  settings.route = RouteMode::cpu;
  Rig own(settings);
  Prepared prepared(c);
  bool left = false;
  EXPECT_FALSE(adapter::Adapter(own.solvers).solve(prepared.c, [&] { left = true; }));
  EXPECT_TRUE(left);
  EXPECT_EQ(own.engine.summary().handovers.at(0).reason, "FFTLIFT_ROUTE is cpu");
}

TEST_F(ContactAdapter, VerifyingSolvesBothWaysAndKeepsContactsAnswerIfTheyDiffer) {
  solve();
  const QuietStderr quiet;
  Rig checking(adapter_settings(true), has_device() ? StartThresholds{} : no_gpu);
  adapter::Adapter verifier(checking.solvers);
  for (const double factor : {1.0, 1.01}) {
    Prepared prepared(c);
    const auto own = [&] {
      // Its own tangential problem comes by as well, and must be left.
      Prepared part(c);
      part.leave_only_friction(c);
      EXPECT_FALSE(verifier.solve(part.c, [] {}));
      std::transform(c.traction.begin(), c.traction.end(), prepared.ps.data(),
                     [&](double t) { return factor * t; });
      std::copy(c.pressure.begin(), c.pressure.end(), &prepared.ps[2 * c.elements()]);
    };
    EXPECT_EQ(verifier.solve(prepared.c, own), factor == 1);
    EXPECT_EQ(prepared.distance_to(c) > 1e-4, factor != 1);
  }
  EXPECT_EQ(totals_of(checking.engine.summary()).wrong_calls, 1U);
  EXPECT_NEAR(checking.engine.summary().handovers.at(1).worst_error, 0.01, 1e-3);
}

TEST_F(ContactAdapter, ThreadsSolveTheirOwnCasesAtOnce) {
  solve();
  std::array<double, 4> distances{};
  std::vector<std::thread> threads;
  threads.reserve(distances.size());
  for (double& distance : distances) {
    threads.emplace_back([&] {
      for (int round = 0; round < 3; ++round) {
        Prepared prepared(c);
        distance += adapter.solve(prepared.c, [] {}) ? prepared.distance_to(c) : 1;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const double distance : distances) EXPECT_LT(distance, 1e-5);
  EXPECT_EQ(rig.engine.summary().handovers.at(0).count, 12U);
}

TEST_F(ContactAdapter, FillsInTheTableOfStressesForEitherSideOfTheTrack) {
  solve();
  Values loads = c.traction;
  loads.insert(loads.end(), c.pressure.begin(), c.pressure.end());
  // The middle of the grid is at (0, 5), and the second point is under the centre of an element.
  const Values xs{0.6, 1.2};
  Values ys{5.35};
  Values zs{0.9};
  std::array<Values, 2> tables{Values(42), Values(42)};
  const std::array<adapter::Block, 2> blocks{
      {{9, 2, 1, 1, xs.data(), ys.data(), zs.data(), tables[0].data()},
       {6, 2, 1, 1, xs.data(), ys.data(), zs.data(), tables[1].data()}}};
  adapter::StressCase asked{sizeof asked,
                            17,
                            12,
                            2,
                            0,
                            0,
                            2,
                            0.6,
                            0.7,
                            {-4.8, 1.15},
                            {FrictionCase::shear, FrictionCase::shear},
                            {FrictionCase::ratio, FrictionCase::ratio},
                            loads.data(),
                            blocks.data()};
  const Values point{1.2, 0.35, 0.9};
  Values s(6);
  Values u(3);
  const double von_mises = contact::Solver(rig.solvers, c.options, std::nullopt)
                               .find_stress({0,
                                             c.pressure.data(),
                                             c.traction.data(),
                                             1,
                                             nullptr,
                                             point.data(),
                                             {},
                                             s.data(),
                                             nullptr,
                                             u.data()})
                               .von_mises;
  for (const double side : {1, -1}) {
    asked.mirror_y = side < 0 ? 1 : 0;
    ys[0] = side * 5.35;
    ASSERT_TRUE(adapter.find_stress(asked, [] {}));
    for (const Values& table : tables) {
      const auto at = [&](std::size_t column) { return table[2 * column + 1]; };
      const Values expected{1.2,
                            ys[0],
                            0.9,
                            u[0],
                            side * u[1],
                            u[2],
                            (s[0] + s[1] + s[2]) / 3,
                            von_mises,
                            at(9) - at(11),
                            at(9),
                            at(10),
                            at(11),
                            s[0],
                            side * s[3],
                            s[4],
                            side * s[3],
                            s[1],
                            side * s[5],
                            s[4],
                            side * s[5],
                            s[2]};
      for (std::size_t k = 0; k < expected.size(); ++k)
        EXPECT_NEAR(at(k), expected[k], 1e-7 * std::abs(expected[k])) << k;
      EXPECT_GT(at(9), at(10));
      EXPECT_GT(at(10), at(11));
      for (const double principal : {at(9), at(10), at(11)}) {
        const Triple d{s[0] - principal, s[1] - principal, s[2] - principal};
        EXPECT_NEAR(d[0] * d[1] * d[2] + 2 * s[3] * s[4] * s[5],
                    d[0] * s[5] * s[5] + d[1] * s[4] * s[4] + d[2] * s[3] * s[3],
                    1e-7 * std::pow(von_mises, 3));
      }
    }
  }
  zs[0] = -0.9;
  EXPECT_FALSE(adapter.find_stress(asked, [] {}));
  zs[0] = 0;
  ys[0] = -5;
  EXPECT_FALSE(adapter.find_stress(asked, [] {}));
}

}  // namespace
}  // namespace fftlift::test
