// Systems that a residual alone would misjudge: penalties, scaled rows, and singular ones.
#include <gtest/gtest.h>

#include "resident/five_point_system.hpp"
#include "support/backend.hpp"

namespace fftlift::test {
namespace {

// Rows sum to 0, with the conductance of a link the lesser of its two points'.
template <class Real>
void put_walls_all_round(FivePointSystem<Real>& system, const std::vector<double>& conductance) {
  std::fill(system.centre.begin(), system.centre.end(), 0);
  system.for_each_link([&](std::size_t i, std::size_t j, Real& coupling) {
    coupling = -static_cast<Real>(std::min(conductance[i], conductance[j]));
    system.centre[i] -= coupling;
    system.centre[j] -= coupling;
  });
}

template <class Real>
void expect_a_straight_line(std::size_t n, Real penalty, int method, double most_error) {
  Rig rig(backend_settings());
  FivePointSystem<Real> system(n, n);
  put_walls_all_round(system, std::vector<double>(n * n, 1));
  system.b = system.exact = std::vector<Real>(n * n);
  for (std::size_t i = 0; i < n * n; ++i) {
    system.exact[i] = 1 - static_cast<Real>(i % n) / static_cast<Real>(n - 1);
    if (i % n == 0 || i % n == n - 1) system.centre[i] = penalty;
    if (i % n == 0) system.b[i] = penalty;
  }
  ASSERT_EQ(system.attempt(rig, method), "") << penalty << ", method " << method;
  EXPECT_LT(system.error(), most_error) << penalty << ", method " << method;
  EXPECT_LE(system.result.residual, 1e-6);
  EXPECT_EQ(rig.engine.gpu_calls(), has_device() ? 1U : 0U);
}

TEST(FivePoint, APenaltyOnTheDiagonalHoldsItsPointsAndHidesNoOthers) {
  for (const double penalty : {1e10, 1e20, 1e30, 1e60})
    expect_a_straight_line<double>(200, penalty, FFTLIFT_METHOD_RRB, 1e-5);
  expect_a_straight_line<double>(200, 1e20, FFTLIFT_METHOD_DIAGONAL, 1e-3);
  expect_a_straight_line<double>(30, 1e20, FFTLIFT_METHOD_JACOBI, 1e-3);
  for (const float penalty : {1e10F, 1e20F, 1e30F})
    expect_a_straight_line<float>(200, penalty, FFTLIFT_METHOD_RRB, 2e-5);
}

// Gaussian elimination in the band, in quadruple precision.
template <class Real>
std::vector<Real> directly_solved(FivePointSystem<Real>& system) {
  using Wide = __float128;
  const std::size_t count = system.x.size();
  const std::size_t band = system.nx;
  std::vector<std::vector<Wide>> upper(count, std::vector<Wide>(band + 1));
  std::vector<Wide> x(system.b.begin(), system.b.end());
  for (std::size_t i = 0; i < count; ++i) upper[i][0] = system.centre[i];
  system.for_each_link([&](std::size_t i, std::size_t j, Real value) { upper[i][j - i] = value; });
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 1; j <= band && i + j < count; ++j) {
      const Wide factor = upper[i][j] / upper[i][0];
      for (std::size_t k = j; k <= band; ++k) upper[i + j][k - j] -= factor * upper[i][k];
      x[i + j] -= factor * x[i];
    }
  }
  std::vector<Real> rounded(count);
  for (std::size_t i = count; i-- > 0;) {
    for (std::size_t j = 1; j <= band && i + j < count; ++j) x[i] -= upper[i][j] * x[i + j];
    rounded[i] = static_cast<Real>(x[i] /= upper[i][0]);
  }
  return rounded;
}

enum class Scaling { penalties, rows_and_columns, unknowns_too, materials, islands, slope, kinds };

template <class Real>
void scale_over_twenty_decades(FivePointSystem<Real>& system, Scaling kind, std::mt19937& random) {
  const auto decades = [&](double most) {
    return std::pow(10.0, std::uniform_real_distribution<double>(0, most)(random));
  };
  const std::size_t count = system.x.size();
  const std::size_t nx = system.nx;
  const double contrast = decades(20);
  std::vector<double> conductance(count);
  std::vector<double> scale(count, 1);
  for (std::size_t i = 0; i < count; ++i) {
    conductance[i] = decades(kind == Scaling::materials ? 20 : 0.5);
    if (kind == Scaling::islands && i % nx % 7 > 2 && i / nx % 7 > 2) conductance[i] *= contrast;
    if (kind == Scaling::slope)
      conductance[i] *= std::pow(1e20, static_cast<double>(i % nx) / static_cast<double>(nx));
    if (kind == Scaling::rows_and_columns || kind == Scaling::unknowns_too) scale[i] = decades(10);
  }
  put_walls_all_round(system, conductance);
  std::vector<Real> wanted(count);
  for (std::size_t i = 0; i < count; ++i) {
    if (i < nx) system.centre[i] += static_cast<Real>(conductance[i]);
    if (kind == Scaling::penalties && random() % 20 == 0)
      system.centre[i] *= static_cast<Real>(decades(20));
    system.centre[i] *= static_cast<Real>(scale[i] * scale[i]);
    wanted[i] = static_cast<Real>(decades(0.3) / (kind == Scaling::unknowns_too ? scale[i] : 1));
  }
  system.for_each_link([&](std::size_t i, std::size_t j, Real& coupling) {
    coupling *= static_cast<Real>(scale[i] * scale[j]);
  });
  system.aim_at(wanted);
  system.exact = directly_solved(system);
}

// Returns how many were solved.
template <class Real>
int expect_scaled_systems_right_or_refused(int trials) {
  Rig rig(backend_settings());
  std::mt19937 random(7);
  int solved = 0;
  for (int trial = 0; trial < trials; ++trial) {
    FivePointSystem<Real> system(2 + random() % 30, 2 + random() % 30);
    const auto kind = static_cast<Scaling>(trial / 3 % static_cast<int>(Scaling::kinds));
    scale_over_twenty_decades(system, kind, random);
    const int method = trial % 3;
    system.control.iterations = 3000;
    const std::string refusal = system.attempt(rig, method);
    if (kind == Scaling::penalties && method == FFTLIFT_METHOD_RRB) {
      EXPECT_EQ(refusal, "") << trial;
    }
    const double largest = *std::max_element(system.exact.begin(), system.exact.end());
    if (!refusal.empty()) continue;
    ++solved;
    EXPECT_LT(system.error() / largest, method == FFTLIFT_METHOD_RRB ? 1e-3 : 1e-2) << trial;
  }
  EXPECT_EQ(rig.engine.gpu_calls() >= static_cast<std::uint64_t>(solved), has_device());
  return solved;
}

TEST(FivePoint, RowsScaledOverTwentyDecadesAreRightOrRefused) {
  const int trials = 108;
  EXPECT_GT(expect_scaled_systems_right_or_refused<double>(trials), trials / 2);
  EXPECT_GT(expect_scaled_systems_right_or_refused<float>(trials), trials / 4);
}

template <class Real>
void expect_singular_systems_told_apart(int method) {
  Rig rig(backend_settings());
  std::mt19937 random(2);
  FivePointSystem<Real> system(21, 18);
  std::vector<double> conductance(system.x.size());
  for (double& value : conductance) value = std::uniform_real_distribution<double>(1, 2)(random);
  for (std::size_t i = 2; i < system.x.size(); i += 21) system.active[i] = 0;
  put_walls_all_round(system, conductance);
  system.centre[0] += 1;  // The strip left of the land is held.
  system.aim_at_noise(random);
  ASSERT_EQ(system.attempt(rig, method), "") << method;
  const Real constant = system.x[3] - system.exact[3];
  for (std::size_t i = 0; i < system.x.size(); ++i) system.x[i] -= i % 21 > 2 ? constant : 0;
  EXPECT_LT(system.error(), 2e-3) << method;

  system.b[100] += Real{0.0625};
  const std::string message = system.attempt(rig, method);
  EXPECT_EQ(message.find("the matrix is singular, and the system has no solution"), 0U) << message;
  EXPECT_NE(message.find("324 points with walls all round that begin at element (3, 0)"),
            std::string::npos);
}

TEST(FivePoint, ASingularSystemIsSolvedOnlyIfItHasASolution) {
  for (const int method : {FFTLIFT_METHOD_RRB, FFTLIFT_METHOD_DIAGONAL}) {
    expect_singular_systems_told_apart<double>(method);
    expect_singular_systems_told_apart<float>(method);
  }
  // With these signs the null vector is a checkerboard.
  Rig rig(backend_settings());
  for (std::size_t n = 10; n < 60; n += 7) {
    FivePointSystem<double> system(n, n + 1);
    put_walls_all_round(system, std::vector<double>(system.x.size(), 0.1 * static_cast<double>(n)));
    system.for_each_link([](std::size_t, std::size_t, double& coupling) { coupling *= -1; });
    system.b.resize(system.x.size());
    system.b[n] = 1;
    EXPECT_NE(system.attempt(rig), "") << n;
  }
}

}  // namespace
}  // namespace fftlift::test
