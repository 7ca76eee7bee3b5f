// The convolver and the contact solver through their public headers.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cfenv>
#include <cmath>
#include <thread>
#include <vector>

#include "fftlift/contact.h"
#include "fftlift/convolver.hpp"
#include "fftlift/five_point.h"
#include "support/backend.hpp"

namespace fftlift::test {
namespace {

template <class Real>
void expect_values(const std::vector<Real>& found, const std::vector<double>& expected) {
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    EXPECT_NEAR(found[i], expected[i], sizeof(Real) == 8 ? 1e-14 : 1e-5) << i;
  }
}

testing::AssertionResult refused(fftlift_status status, const std::string& part,
                                 fftlift_status expected = FFTLIFT_BAD_ARGUMENT) {
  const std::string message = fftlift_error_message();
  if (status == expected && message.find(part) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "status " << status << ": " << message;
}

template <class Real>
void check_hand_example() {
  const std::vector<Real> kernel{0, 0, 0, 0, 0, 0, 2, 3, -1, 0, 0, 0, 1, 0, 0};
  const std::vector<Real> in{1, 0, 0, 0, -1, 0};
  std::vector<Real> out(6, 7);
  Convolver<Real, 2> convolver({2, 3});
  convolver.set_kernel(kernel.data(), {3, 5});
  convolver.apply(in.data(), out.data());
  expect_values(out, {3, -1, 0, -1, -3, 1});

  std::vector<Real> larger(12, 10);
  const std::array<std::int64_t, 2> strides{4, 1};
  convolver.apply(in.data(), nullptr, &larger[5], strides.data(), FFTLIFT_ADD);
  expect_values(larger, {10, 10, 10, 10, 10, 13, 9, 10, 10, 9, 7, 11});
}

TEST(OwnInterface, TheHandExampleFromSeveralThreads) {
  const std::uint64_t before = fftlift_gpu_calls();
  std::thread other(check_hand_example<float>);
  check_hand_example<double>();
  other.join();
  EXPECT_EQ(fftlift_gpu_calls() - before, has_device() ? 4U : 0U);
}

// As a Fortran program built with -ffpe-trap has them. A trap would end the test.
TEST(OwnInterface, NoSolverTripsTheCallersTrapsAndCallbacksKeepThem) {
  constexpr int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW;
  const auto has_traps = [](const auto* /*so_far*/, void* /*data*/) {
    return fegetexcept() == traps ? 0 : 1;
  };
  const auto touch = [&](double spacing, double force) {
    fftlift_contact_options options{sizeof options, 2,        2,       spacing, 0,
                                    {1, 0},         {0.3, 0}, nullptr, 0,       0};
    const fftlift_contact_load load{
        sizeof load, force, FFTLIFT_GIVEN_FORCE, 0, 0, 0, has_traps, nullptr, 0, nullptr};
    std::array<double, 4> gap{0, 1, 1, 2};
    std::array<double, 4> pressure{};
    fftlift_contact* solver = nullptr;
    fftlift_status status = fftlift_contact_create(&solver, &options);
    if (status == FFTLIFT_OK)
      status = fftlift_contact_solve(solver, gap.data(), &load, pressure.data(), nullptr, nullptr);
    fftlift_contact_destroy(solver);
    return status;
  };
  const auto diffuse = [&](double coupling) {
    std::array<double, 4> centre{4, 4, 4, 4};
    std::array<double, 4> east{coupling, 0, coupling, 0};
    std::array<double, 4> x{};
    const fftlift_five_point_options options{sizeof options,
                                             2,
                                             2,
                                             centre.data(),
                                             east.data(),
                                             east.data(),
                                             nullptr,
                                             FFTLIFT_DOUBLE,
                                             FFTLIFT_METHOD_DIAGONAL,
                                             0,
                                             0};
    const fftlift_five_point_control control{sizeof control, 0, 0, 0, 0, has_traps, nullptr};
    fftlift_five_point* solver = nullptr;
    fftlift_status status = fftlift_five_point_create(&solver, &options);
    if (status == FFTLIFT_OK)
      status = fftlift_five_point_solve(solver, centre.data(), x.data(), &control, nullptr);
    fftlift_five_point_destroy(solver);
    return status;
  };
  feenableexcept(traps);
  const std::array found{touch(1, 1), diffuse(-1), touch(1, 1e200), touch(1e-300, 1),
                         diffuse(1e300)};
  EXPECT_EQ(fedisableexcept(FE_ALL_EXCEPT), traps);
  EXPECT_EQ(found, (std::array{FFTLIFT_OK, FFTLIFT_OK, FFTLIFT_BAD_ARGUMENT, FFTLIFT_BAD_ARGUMENT,
                               FFTLIFT_BAD_ARGUMENT}));
}

TEST(OwnInterface, ComplexGridsTakeAKernelOrItsSpectrum) {
  using Value = std::complex<double>;
  const Value i(0, 1);
  Convolver<Value, 1> convolver({4}, {{true}});
  const std::vector<Value> kernel{0, 0, 2.0 * i};
  const std::vector<Value> spectrum{2.0 * i, 2, -2.0 * i, -2};
  // The complex numbers in here are aligned only as their parts are.
  alignas(16) std::array<double, 9> parts{0, 1, 0, 0, 1, 0, 0, 3, 0};
  const auto* const in = reinterpret_cast<const Value*>(&parts[1]);
  for (const bool as_spectrum : {false, true}) {
    as_spectrum ? convolver.set_spectrum(spectrum.data(), {4})
                : convolver.set_kernel(kernel.data(), {3});
    std::vector<Value> out(4);
    convolver.apply(in, out.data());
    EXPECT_LT(std::abs(out[0] - 6.0 * i) + std::abs(out[1] - 2.0 * i) + std::abs(out[2] + 2.0) +
                  std::abs(out[3]),
              1e-14);
  }
  const std::int64_t three = 3;
  EXPECT_TRUE(refused(fftlift_convolver_set_kernel(convolver.get(), spectrum.data(), &three,
                                                   nullptr, FFTLIFT_SPECTRUM),
                      "3 frequencies for a periodic axis of 4"));
  EXPECT_TRUE(refused(fftlift_convolver_set_kernel(Convolver<double, 1>({3}).get(), spectrum.data(),
                                                   &three, nullptr, FFTLIFT_SPECTRUM),
                      "only a complex convolver"));
}

TEST(OwnInterface, BlocksCentresPeriodsAndAWishForTheCpu) {
  const std::uint64_t before = fftlift_gpu_calls();
  Convolver<double, 1> convolver({3}, {{true}, 2, 2, FFTLIFT_ROUTE_CPU});
  // Output 0 is input 1 moved up by one; output 1 is nothing.
  const std::vector<double> kernel{0, 0, 0, 1, 0, 0, 0, 0};
  const std::vector<double> interleaved{1, 4, 2, 5, 3, 6};
  const std::array<std::int64_t, 2> strides{1, 2};
  std::vector<double> out(6);
  convolver.set_kernel(kernel.data(), {2}, {0});
  convolver.apply(interleaved.data(), strides.data(), out.data(), nullptr);
  expect_values(out, {6, 4, 5, 0, 0, 0});
  convolver.set_kernel(kernel.data(), {2}, {0}, FFTLIFT_TRANSPOSED_BLOCKS);
  convolver.apply(interleaved.data(), strides.data(), out.data(), nullptr);
  expect_values(out, {0, 0, 0, 3, 1, 2});
  EXPECT_EQ(fftlift_gpu_calls(), before);
}

TEST(OwnInterface, BadOptionsGetAStatusAndAMessage) {
  const auto create = [](auto change) {
    struct {
      fftlift_convolver_options known{sizeof known, 2, FFTLIFT_DOUBLE, {4, 4}, {}, 0, 0, 0};
      std::int64_t later = 1;
    } options;
    change(options.known);
    fftlift_convolver* made = nullptr;
    const fftlift_status status = fftlift_convolver_create(&made, &options.known);
    EXPECT_EQ(made, nullptr);
    return status;
  };
  EXPECT_TRUE(refused(create([](auto& o) { o.size = 0; }), "set it to the struct's sizeof"));
  EXPECT_TRUE(refused(create([](auto& o) { o.size += 8; }), "a later fftlift"));
  EXPECT_TRUE(refused(create([](auto& o) { o.rank = 4; }), "rank is 1 to 3"));
  EXPECT_TRUE(refused(create([](auto& o) { o.n[1] = -2; }), "a size of -2"));
  EXPECT_TRUE(refused(create([](auto& o) { o.inputs = 4; }), "1 to 3 inputs"));
  EXPECT_TRUE(refused(create([](auto& o) { o.precision = 8; }), "precision"));
  EXPECT_TRUE(refused(create([](auto& o) { o.route = 9; }), "route 9"));
  EXPECT_TRUE(
      refused(create([](auto& o) { o.n[0] = INT64_MAX; }), "no memory", FFTLIFT_OUT_OF_MEMORY));
  EXPECT_THROW((Convolver<double, 1>({0})), Failure);
}

TEST(OwnInterface, BadCallsGetAStatusAndLeaveTheKernel) {
  Convolver<double, 1> convolver({2});
  fftlift_convolver* const c = convolver.get();
  std::vector<double> grid{1, 2};
  double* const values = grid.data();
  const std::int64_t zero = 0;
  const std::int64_t two = 2;
  EXPECT_TRUE(refused(fftlift_convolver_apply(c, values, values), "no kernel yet"));
  convolver.set_kernel(&grid[1], {1});
  EXPECT_TRUE(
      refused(fftlift_convolver_set_kernel(c, values, &two, &two, 0), "centre lies outside"));
  EXPECT_TRUE(refused(fftlift_convolver_set_kernel(c, values, &zero, nullptr, 0), "a size of 0"));
  EXPECT_TRUE(refused(fftlift_convolver_apply(nullptr, values, values), "the convolver is a null"));
  EXPECT_TRUE(refused(fftlift_convolver_apply(c, values, nullptr), "the output is a null"));
  EXPECT_TRUE(refused(fftlift_convolver_apply(c, reinterpret_cast<char*>(values) + 4, values),
                      "not aligned"));
  EXPECT_TRUE(
      refused(fftlift_convolver_apply_strided(c, values, nullptr, values, &zero, 0), "overlap"));
  EXPECT_TRUE(
      refused(fftlift_convolver_apply_strided(c, values, nullptr, values, nullptr, 2), "flags"));
  if (!has_device()) {
    void* const unreadable = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT_TRUE(refused(fftlift_convolver_apply(c, unreadable, values), "not in host memory"));
    munmap(unreadable, 4096);
  }
  convolver.apply(values, values);
  expect_values(grid, {2, 4});
}

TEST(OwnInterface, TheContactSolverSharesTheEngineAndTheMessage) {
  const double stiffness = 0.5;
  const fftlift_contact_options options{sizeof options, 1, 1, 2, 0, {}, {}, &stiffness, 0, 0};
  fftlift_contact* solver = nullptr;
  ASSERT_EQ(fftlift_contact_create(&solver, &options), FFTLIFT_OK) << fftlift_error_message();

  const std::uint64_t before = fftlift_gpu_calls();
  const double gap = 1;
  double pressure = 0;
  fftlift_contact_load load{sizeof load, 4,      FFTLIFT_GIVEN_APPROACH, 0, 0, 0, nullptr, nullptr,
                            0,           nullptr};
  fftlift_contact_result result{};
  EXPECT_TRUE(refused(fftlift_contact_solve(solver, &gap, &load, &pressure, nullptr, &result),
                      "`size` of the result"));
  EXPECT_TRUE(refused(fftlift_contact_solve(solver, &pressure, &load, &pressure, nullptr, nullptr),
                      "separate"));
  result.size = sizeof result;
  EXPECT_EQ(fftlift_contact_solve(solver, &gap, &load, &pressure, nullptr, &result), FFTLIFT_OK);
  EXPECT_NEAR(pressure, 6, 1e-13);
  EXPECT_NEAR(result.force, 24, 1e-12);
  EXPECT_EQ(fftlift_gpu_calls() - before, has_device() ? 1U : 0U);
  load.tolerance = -1;
  EXPECT_TRUE(refused(fftlift_contact_solve(solver, &gap, &load, &pressure, nullptr, &result),
                      "tolerance"));
  EXPECT_EQ(result.status, FFTLIFT_BAD_ARGUMENT);
  fftlift_contact_peak peak{sizeof peak, 0, {}, 0};
  EXPECT_TRUE(refused(fftlift_contact_stress(solver, nullptr, &peak), "the request"));
  EXPECT_TRUE(std::isnan(peak.von_mises));
  fftlift_contact_destroy(solver);
}

TEST(OwnInterface, ABatchStepsThroughTheStructsOfALaterRelease) {
  struct Patch : fftlift_contact_patch {
    double later = 0;
  };
  struct Result : fftlift_contact_result {
    double later = 7;
  };
  std::array<Patch, 2> patches{};
  std::array<Result, 2> results{};
  for (Patch& patch : patches) {
    patch.mx = patch.my = 5;
    patch.dx = patch.shear_modulus[0] = patch.curvature[0] = patch.curvature[1] = patch.load = 1;
    patch.given = FFTLIFT_GIVEN_FORCE;
  }
  patches[1].load = 2;
  fftlift_contact_batch* batch = nullptr;
  ASSERT_EQ(fftlift_contact_batch_create(&batch, FFTLIFT_ROUTE_DEFAULT), FFTLIFT_OK);
  const auto solve = [&](std::int64_t count) {
    return fftlift_contact_batch_solve(batch, patches.data(), count, nullptr, results.data());
  };
  EXPECT_EQ(solve(0), FFTLIFT_OK);
  EXPECT_TRUE(refused(solve(-1), "negative"));
  EXPECT_TRUE(refused(solve(2), "`size` of the first patch"));
  patches[0].size = sizeof(Patch);
  results[0].size = sizeof(Result);
  EXPECT_EQ(solve(2), FFTLIFT_OK) << fftlift_error_message();
  EXPECT_NEAR(results[1].force, 2, 1e-12);
  EXPECT_EQ(results[1].on_gpu != 0, has_device());
  EXPECT_EQ(results[0].later, 7);
  const fftlift_contact_batch_control control{sizeof control, -1, 0, nullptr, nullptr};
  EXPECT_TRUE(
      refused(fftlift_contact_batch_solve(batch, patches.data(), 2, &control, results.data()),
              "tolerance"));
  for (const Result& result : results) EXPECT_EQ(result.status, FFTLIFT_BAD_ARGUMENT);
  patches[1].later = 1;
  EXPECT_TRUE(refused(solve(2), "patch 1, counted from 0: the patches use fields of a later"));
  fftlift_contact_batch_destroy(batch);
}

}  // namespace
}  // namespace fftlift::test
