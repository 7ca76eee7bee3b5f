#include "programs/expectations.hpp"

namespace fftlift::test {
namespace {

TEST(Poisson, ConvergesAtSecondOrderToTheSameErrorAsOnFftw) {
  const Outcome plain = run(program("examples/poisson_fftw") + " 200");
  const Outcome relinked = run(program("examples/poisson_relinked") + " 200 2");
  ASSERT_EQ(plain.status, 0) << plain.err;
  ASSERT_TRUE(served(relinked, 10));
  EXPECT_NEAR(relinked.printed(", order"), 2, 0.01);
  EXPECT_LT(relinked.printed("solve: error"), 2e-7);
  EXPECT_NEAR(relinked.printed("solve: error"), plain.printed("solve: error"), 1e-12);
}

TEST(Poisson, BadArgumentsGetAClearError) {
  for (const char* const arguments : {" 8", " many", " 100 0", " 100 1 1"}) {
    EXPECT_TRUE(said_once(run(program("examples/poisson_fftw") + arguments), 1, "arguments are"));
  }
}

TEST(Beam, SpreadsAsItShouldWithItsArraysOnTheGpu) {
  if (FFTLIFT_HAS_CUDA == 0) GTEST_SKIP() << "needs a build with CUDA";
  if (backend() == Backend::stand_in) GTEST_SKIP() << "needs memory that the host cannot read";
  const Outcome outcome =
      run((has_device() ? "" : "CUDA_VISIBLE_DEVICES= ") + program("examples/beam") + " 64");
  EXPECT_TRUE(served(outcome, 400)) << outcome.out;
  EXPECT_EQ(has(outcome.report_line(), R"("reason": "device_arrays", "calls": 200)"), has_device());
}

TEST(GridExamples, CheckThemselvesAndWriteAPicture) {
  for (const auto& [name, size] :
       {std::pair{"poisson_rrb", " 100"}, {"harbour", " 60"}, {"acoustics", " 60"}}) {
    const Outcome outcome =
        run(program(std::string("examples/") + name) + size + " && head -c 3 *.ppm");
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    EXPECT_TRUE(has(outcome.out, "\nP6 ")) << name;
    EXPECT_GT(outcome.reported(has_device() ? "gpu_calls" : "cpu_calls"), 1) << name;
  }
  EXPECT_LE(run(program("examples/poisson_rrb") + " 127").printed("iterations"), 22);
  EXPECT_TRUE(said_once(run(program("examples/poisson_rrb") + " many"), 1, "will not do"));
}

}  // namespace
}  // namespace fftlift::test
