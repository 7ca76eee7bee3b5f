#include <gtest/gtest.h>

#include <vector>

#include "device/spectrum_kernels.hpp"
#include "support/sample.hpp"
#include "support/stand_in_work.hpp"

namespace fftlift::test {
namespace {

TEST(Kernels, ARealTransformCanRunAsAComplexOne) {
  for (const Kind kind : {Kind::r2c, Kind::c2r}) {
    for (const int last : {1, 6, 7}) {
      Sample sample(dense_problem(kind, {3, 4, last}, 2));
      const FftShape shape{Precision::f64, kind, 3, {3, 4, last}, 2};
      FftShape complex = shape;
      complex.kind = Kind::c2c;
      std::vector<Complex<double>> full(complex.input_bytes() / sizeof(Complex<double>));
      auto* const bytes = reinterpret_cast<std::byte*>(full.data());
      SpectrumKernels::of(
          Widen<double>{shape, static_cast<double*>(sample.arrays().in), full.data()})
          .run_on_host();
      host_transform(complex, sample.problem().sign, bytes, bytes);
      SpectrumKernels::of(
          Narrow<double>{shape, full.data(), static_cast<double*>(sample.arrays().out)})
          .run_on_host();
      EXPECT_EQ(sample.fault(), "");
    }
  }
}

}  // namespace
}  // namespace fftlift::test
