#include <gtest/gtest.h>

#include <cmath>
#include <fstream>
#include <limits>
#include <memory>

#include "api/caller.hpp"
#include "base/host_memory.hpp"
#include "support/backend.hpp"

namespace fftlift::test {
namespace {

double available_bytes() {
  std::ifstream info("/proc/meminfo");
  std::string key;
  double kibibytes = 0;
  while (info >> key >> kibibytes && key != "MemAvailable:") {
    info.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return kibibytes * 1024;
}

// Each row is an impulse of its own height, whose spectrum is that height everywhere.
TEST(Huge, TwoToThe31Elements) {
  constexpr int n = 4096;
  constexpr std::size_t rows = (std::size_t{1} << 31) / n;
  constexpr std::size_t pitch = n + 2;
  if (available_bytes() < 1.5 * rows * pitch * sizeof(float)) GTEST_SKIP() << "needs 13 GB";
  const auto memory = allocate_on_host(rows * pitch * sizeof(float));  // New pages hold zeros.
  auto* const data = reinterpret_cast<float*>(memory.get());
  for (std::size_t row = 0; row < rows; ++row) data[row * pitch] = static_cast<float>(row);

  const DeviceCalls calls;
  GuruPlan(dense_problem(Kind::r2c, {n}, rows, true, Precision::f32), {data, data}).execute();
  EXPECT_TRUE(calls.are(1));
  for (std::size_t row = 0; row < rows; ++row) {
    const auto height = static_cast<double>(row);
    ASSERT_NEAR(data[row * pitch + 2 * (row % (n / 2 + 1))], height, 1e-6 * height);
  }
}

// One transform, of a single impulse at the far end of the array.
class HugeImpulse : public testing::Test {
 protected:
  void SetUp() override {
    if (backend() != Backend::gpu) GTEST_SKIP() << "would take FFTW minutes";
    if (available_bytes() < 30e9) GTEST_SKIP() << "needs 30 GB";
  }

  void transform(const Problem& problem, std::size_t floats, std::size_t impulse) {
    memory_ = allocate_on_host(floats * sizeof(float));  // New pages hold zeros.
    data()[impulse] = 1;
    const DeviceCalls calls;
    GuruPlan(problem, {data(), data()}).execute();
    EXPECT_TRUE(calls.are(1));
  }
  float* data() const { return reinterpret_cast<float*>(memory_.get()); }

  // This is the spectrum of an impulse at the last index of both axes.
  void expect_plane_wave(std::size_t rows, std::size_t n) const {
    const std::size_t half = n / 2 + 1;
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t k = row * 7919 % half;
      const double angle = 2 * M_PI * (share(row, rows) + share(k, n));
      ASSERT_NEAR(data()[2 * (row * half + k)], std::cos(angle), 1e-5);
      ASSERT_NEAR(data()[2 * (row * half + k) + 1], std::sin(angle), 1e-5);
    }
  }
  static double share(std::size_t part, std::size_t whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  }

 private:
  Memory memory_;
};

// The second has sizes that cuFFT cannot plan at once.
TEST_F(HugeImpulse, RealToComplex) {
  for (const int n : {49152, 46349}) {
    const auto rows = static_cast<std::size_t>(n);
    const std::size_t pitch = rows / 2 * 2 + 2;
    transform(dense_problem(Kind::r2c, {n, n}, 1, true, Precision::f32), rows * pitch,
              (rows - 1) * (pitch + 1));
    expect_plane_wave(rows, rows);
  }
}

TEST_F(HugeImpulse, Cosine) {
  constexpr std::size_t n = 49152;
  transform(r2r_problem({R2r::redft10, R2r::redft10}, {n, n}, 1, true, Precision::f32), n * n,
            n * n - 1);
  const auto wave = [](std::size_t k) {
    return 2 * std::cos(M_PI * share(k * (2 * n - 1), 2 * n));
  };
  for (std::size_t row = 0; row < n; ++row) {
    const std::size_t k = row * 7919 % n;
    ASSERT_NEAR(data()[row * n + k], wave(row) * wave(k), 2e-5);
  }
}

}  // namespace
}  // namespace fftlift::test
