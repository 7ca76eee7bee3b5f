#include <gtest/gtest.h>

#include <fstream>
#include <limits>
#include <memory>

#include "api/caller.hpp"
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
  const std::unique_ptr<float, decltype(&std::free)> data(
      static_cast<float*>(std::calloc(rows * pitch, sizeof(float))), std::free);
  ASSERT_NE(data, nullptr);
  for (std::size_t row = 0; row < rows; ++row) data.get()[row * pitch] = static_cast<float>(row);

  const DeviceCalls calls;
  GuruPlan(dense_problem(Kind::r2c, {n}, rows, true, Precision::f32), {data.get(), data.get()})
      .execute();
  EXPECT_TRUE(calls.are(1));
  for (std::size_t row = 0; row < rows; ++row) {
    const auto height = static_cast<double>(row);
    ASSERT_NEAR(data.get()[row * pitch + 2 * (row % (n / 2 + 1))], height, 1e-6 * height);
  }
}

}  // namespace
}  // namespace fftlift::test
