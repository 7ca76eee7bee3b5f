#include <gtest/gtest.h>

#include <cstdlib>
#include <thread>

#include "engine/rig.hpp"
#include "layout/fused_axes.hpp"
#include "resident/convolution_sample.hpp"
#include "support/backend.hpp"

#if !FFTLIFT_FINDS_RACES  // The thread sanitizer brings its own.
namespace {
thread_local long allocations = 0;
}  // namespace

// NOLINTBEGIN(misc-new-delete-overloads,readability-inconsistent-declaration-parameter-name)
__attribute__((noinline)) void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  ++allocations;
  return std::malloc(bytes);
}
void* operator new(std::size_t bytes) {
  void* const memory = operator new(bytes, std::nothrow);
  return memory != nullptr ? memory : throw std::bad_alloc();
}
__attribute__((noinline)) void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }
// NOLINTEND(misc-new-delete-overloads,readability-inconsistent-declaration-parameter-name)
#endif

namespace fftlift::test {
namespace {

GridConvolver convolver_for(Rig& rig, const ConvolutionSample& sample) {
  GridConvolver convolver(rig.engine, sample.convolution, std::nullopt);
  convolver.set_kernel(sample.kernel());
  return convolver;
}

// Makes a convolver for one call, which must run on the backend.
std::string once(Rig& rig, ConvolutionSample sample, bool adds = false) {
  const std::uint64_t before = rig.engine.gpu_calls();
  GridConvolver convolver = convolver_for(rig, sample);
  std::string fault = sample.run(convolver, adds);
  return rig.engine.gpu_calls() - before == (has_device() ? 1 : 0) ? fault
                                                                   : "it ran on the wrong side";
}

TEST(Convolver, TheBitsAreTheSameOnAnyNumberOfThreads) {
  if (has_device()) GTEST_SKIP() << "needs no device";
  const auto result_on = [](int threads) {
    Rig rig(with_threads(threads), no_gpu, {threads});
    ConvolutionSample sample(padded({330, 290}, 3), 1);
    GridConvolver convolver = convolver_for(rig, sample);
    EXPECT_EQ(sample.run(convolver), "");
    EXPECT_EQ(rig.engine.summary().threads, threads);
    return sample.output.bytes;
  };
  const auto alone = result_on(1);
  for (const int threads : {2, 3}) EXPECT_TRUE(result_on(threads) == alone) << threads;
}

TEST(Convolver, RandomProblemsMatchDirectSums) {
  // With less shared memory, the stand-in must split long lines or give them to cuFFT.
  for (const std::size_t shared_bytes : {227 * kibibyte, kibibyte}) {
    Rig rig(backend_settings());
    rig.stand_in.shared_bytes = shared_bytes;
    std::mt19937 random(static_cast<unsigned>(shared_bytes));
    for (unsigned seed = 0; seed < 90; ++seed) {
      const ConvolutionSample sample(random_convolution(random), seed, seed % 2 == 1,
                                     seed % 5 == 0);
      ASSERT_EQ(once(rig, sample, seed % 3 == 0), "") << "seed " << seed;
    }
    EXPECT_EQ(rig.stand_in.ffts_made > 0, backend() == Backend::stand_in);
  }
}

// Long rows are folded, and a length with a large prime factor has Bluestein's algorithm.
TEST(Convolver, AnyLengthWorksOnEachInstructionSetWithNoFftw) {
  if (has_device()) GTEST_SKIP() << "needs no device";
  // The first three are a prime, 2 × 37 × 19, and odd.
  const std::vector<std::vector<std::int64_t>> all_sizes{
      {1031}, {1406}, {1155}, {1501}, {1200, 3}, {19, 23, 17}, {3, 700}, {3, 2, 300}};
  for (const int bits : {128, 256, 512}) {
    Settings settings = backend_settings();
    settings.vector_bits = bits;
    settings.fftw_location = "/no/such/folder";
    Rig rig(settings);
    EXPECT_THROW(rig.engine.fftw(Precision::f64), Error);
    std::mt19937 random(static_cast<unsigned>(bits));
    for (unsigned seed = 0; seed < 30; ++seed)
      ASSERT_EQ(once(rig, {random_convolution(random), seed, seed % 2 == 1}, seed % 3 == 0), "");
    unsigned seed = 0;
    for (const std::vector<std::int64_t>& sizes : all_sizes) {
      for (int variant = 0; variant < 4; ++variant, ++seed) {
        Convolution convolution = padded(sizes, 4);
        for (Convolution::Axis& axis : convolution.axes) axis.periodic = variant % 2 == 1;
        convolution.complex = variant >= 2;
        convolution.precision = seed % 3 == 0 ? Precision::f32 : Precision::f64;
        convolution.outputs = seed % 5 == 0 ? 2 : 1;
        ASSERT_EQ(once(rig, {convolution, seed, seed % 3 == 1}, seed % 7 < 3), "") << bits;
      }
    }
  }
}

// Each pair's spectrum is the sum that defines the DFT of its kernel.
TEST(Convolver, ASpectrumStandsForItsKernel) {
  Rig rig(backend_settings());
  for (const bool periodic : {false, true}) {
    Convolution convolution = padded({6, 1, 5});
    convolution.complex = true;
    convolution.inputs = 2;
    convolution.outputs = 3;
    convolution.axes[2].periodic = periodic;
    ConvolutionSample sample(convolution, 1);
    GridConvolver::Kernel kernel = sample.kernel();
    const Extents lengths{17, 2, periodic ? 5 : 9};
    const auto* tap = static_cast<const std::complex<double>*>(kernel.values);
    std::vector<std::complex<double>> spectra(static_cast<std::size_t>(6 * volume_of(lengths)));
    for (std::int64_t t = 0; t < 6 * volume_of(kernel.shape); ++t, ++tap) {
      const std::int64_t x = t % 11 - 5;
      const std::int64_t z = t / 11 % 9 - 4;
      const std::int64_t pair = t / 99;
      for (std::int64_t k = 0; k < volume_of(lengths); ++k) {
        const std::int64_t plane = k / 34;
        const long double turns =
            static_cast<long double>(k % 17 * x) / 17 +
            static_cast<long double>(plane * z) / static_cast<long double>(lengths[2]);
        spectra[static_cast<std::size_t>(pair * volume_of(lengths) + k)] +=
            *tap * std::complex<double>(std::polar(1.0L, -2 * M_PIl * turns));
      }
    }
    GridConvolver convolver(rig.engine, convolution, std::nullopt);
    convolver.set_kernel({spectra.data(), lengths, {}, false, true});
    EXPECT_EQ(sample.run(convolver), "");
    EXPECT_THROW(convolver.set_kernel({spectra.data(), {5, 1, 5}, {}, false, true}), Error);
    EXPECT_EQ(sample.run(convolver), "");
  }
  EXPECT_EQ(rig.engine.gpu_calls(), has_device() ? 4U : 0U);
}

TEST(Convolver, EveryRadixWorksInEveryPlaceWithNoCufft) {
  Rig rig(backend_settings());
  const std::int64_t longest = backend() == Backend::gpu ? 12000 : 1400;
  for (std::int64_t n = 16; n <= longest; n = 8 * smooth_from(n / 8 + 1)) {
    for (const Precision precision : {Precision::f64, Precision::f32}) {
      Convolution line = padded({n}, 3);
      line.precision = precision;
      line.axes[0].periodic = true;
      ASSERT_EQ(once(rig, {line, 1}), "");
      Convolution rows = padded({2 * n - 1, 3}, 3);
      rows.precision = precision;
      ASSERT_EQ(once(rig, {rows, 2}), "");
    }
  }
  EXPECT_EQ(rig.stand_in.ffts_made, 0);
}

TEST(Convolver, ALastAxisTooLongForABlockIsSplitInTwo) {
  for (Convolution convolution :
       {padded({3, 8000}), padded({9, 2500}), padded({14, 4, 13000}, 3)}) {
    convolution.inputs = convolution.axes[0].n == 9 ? 3 : 1;
    convolution.complex = convolution.axes[0].n == 3;
    ASSERT_TRUE(choose_fused_axes(convolution, 227 * kibibyte).value().back().twisted);
    Rig rig(backend_settings());
    EXPECT_EQ(once(rig, {convolution, 1}, true), "");
  }
}

TEST(Convolver, LargeGridsFillTheGpu) {
  if (backend() != Backend::gpu) GTEST_SKIP() << "slow without a GPU";
  Rig rig;
  for (Convolution convolution :
       {padded({575, 647}), padded({2000, 1500}, 41), padded({100, 90, 80}, 9), padded({300000})}) {
    for (const int variant : {0, 1, 2, 3, 4}) {
      convolution.complex = variant == 4;
      convolution.precision = variant == 1 ? Precision::f32 : Precision::f64;
      convolution.inputs = convolution.outputs = variant == 2 ? 3 : 1;
      convolution.axes[0].periodic = variant == 3;
      EXPECT_EQ(once(rig, {convolution, 1, variant == 1}), "");
    }
  }
}

TEST(Convolver, TheKernelCanBeReplacedAfterTheArraysArePinned) {
  Rig rig(backend_settings());
  ConvolutionSample sample(padded({70, 60}, 7), 1);
  GridConvolver convolver = convolver_for(rig, sample);
  for (int call = 0; call < 12; ++call) {
    if (call % 3 == 1) {
      sample.draw_new_kernel();
      convolver.set_kernel(sample.kernel());
    }
    ASSERT_EQ(sample.run(convolver), "") << call;
  }
  ConvolutionSample wider(padded({70, 60}, 30), 2);
  convolver.set_kernel(wider.kernel());
  EXPECT_EQ(wider.run(convolver), "");
  EXPECT_EQ(rig.engine.gpu_calls(), has_device() ? 13U : 0U);
}

#if !FFTLIFT_FINDS_RACES
TEST(Convolver, ApplyingAllocatesNothing) {
  Rig rig(backend_settings());
  ConvolutionSample sample(padded({70, 60}), 1, true);
  sample.draw();
  GridConvolver convolver = convolver_for(rig, sample);
  const long on_device = rig.stand_in.allocations;
  const auto apply_often = [&] {
    for (int call = 0; call < 20; ++call) convolver.apply(sample.in(), sample.out(), call % 2 == 0);
  };
  // Pinning and recording take a little host memory, and a page fault can make them begin again.
  bool has_settled = false;
  for (int round = 0; round < 10 && !has_settled; ++round) {
    const long before = allocations;
    apply_often();
    has_settled = allocations == before;
  }
  EXPECT_EQ(rig.stand_in.allocations, on_device);
  EXPECT_TRUE(has_settled || backend() == Backend::stand_in);  // Its queue allocates.
}
#endif

// An array's copy in device memory.
class OnDevice {
 public:
  OnDevice(Rig& rig, const void* host, std::size_t bytes) : gpu_(rig.engine.gpu()), bytes_(bytes) {
    in_turn([&](GpuSession& session) {
      memory_ = session.device().allocate(bytes);
      session.put(memory_.get(), host, bytes);
    });
  }
  std::byte* get() const { return memory_.get(); }
  void copy_to(void* host) {
    in_turn([&](GpuSession& session) { session.get(host, memory_.get(), bytes_); });
  }

 private:
  void in_turn(FunctionRef<void(GpuSession&)> work) {
    const Attempt attempt = gpu_.run({"test"}, [&](GpuSession& session) {
      work(session);
      return Attempt{};
    });
    EXPECT_FALSE(attempt.refusal);
  }

  Gpu& gpu_;
  std::size_t bytes_;
  Memory memory_;
};

TEST(Convolver, TakesDevicePointersInAnyMixture) {
  if (!has_device()) GTEST_SKIP() << "needs a device";
  Rig rig(automatic_settings(), {1e3, 1e3, 1e3});
  std::mt19937 random(5);
  for (unsigned seed = 0; seed < 18; ++seed) {
    ConvolutionSample sample(random_convolution(random), seed, true);
    sample.draw();
    GridConvolver::Kernel kernel = sample.kernel();
    const OnDevice kernel_copy(rig, kernel.values, sample.convolution.kernel_bytes());
    OnDevice in(rig, sample.input.bytes.data(), sample.input.bytes.size());
    OnDevice out(rig, sample.output.bytes.data(), sample.output.bytes.size());
    if (seed < 9) kernel.values = kernel_copy.get();

    GridConvolver convolver(rig.engine, sample.convolution, std::nullopt);
    convolver.set_kernel(kernel);
    convolver.apply(
        seed % 3 == 1 ? sample.in() : sample.input.grid_at(in.get(), sample.convolution),
        seed % 3 == 2 ? sample.out() : sample.output.grid_at(out.get(), sample.convolution),
        seed % 2 == 0);
    if (seed % 3 != 1) in.copy_to(sample.input.bytes.data());
    if (seed % 3 != 2) out.copy_to(sample.output.bytes.data());
    ASSERT_EQ(sample.fault(seed % 2 == 0), "") << "seed " << seed;
  }
  EXPECT_EQ(rig.calls("device_arrays"), 18U);
}

TEST(Convolver, ADevicePointerStartsTheGpu) {
  if (backend() != Backend::gpu) GTEST_SKIP() << "needs memory that the host cannot read";
  Rig program;
  Rig rig(automatic_settings(), {1e3, 1e3, 1e3});
  ConvolutionSample sample(padded({30, 20}), 1);
  sample.draw();
  const OnDevice in(program, sample.input.bytes.data(), sample.input.bytes.size());
  convolver_for(rig, sample)
      .apply(sample.input.grid_at(in.get(), sample.convolution), sample.out(), false);
  EXPECT_EQ(sample.fault(false), "");
  EXPECT_EQ(rig.calls("device_arrays"), 1U);
}

TEST(Convolver, AutoServesOnTheCpuUntilTheGpuIsReadyAndKeepsBothKernelsCurrent) {
  if (!has_device()) GTEST_SKIP() << "needs a device";
  Rig rig(automatic_settings());
  ConvolutionSample sample(padded({64, 64}, 5), 1);
  GridConvolver convolver = convolver_for(rig, sample);
  // A trial that looks hopeless ends after two calls.
  for (int call = 0; call < 5000 && (rig.calls("gpu_trial") < 2 || call < 30); ++call) {
    sample.draw_new_kernel();
    convolver.set_kernel(sample.kernel());
    ASSERT_EQ(sample.run(convolver, call % 2 == 0), "");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  EXPECT_GT(rig.calls("warming_up"), 0U);
  EXPECT_GE(rig.calls("gpu_trial"), 2U);
}

TEST(Convolver, ConvolversShareTheMemoryCapAndGiveTheirPartBack) {
  if (!has_device()) GTEST_SKIP() << "needs a device";
  Rig rig(device_settings(2 * mebibyte));
  ConvolutionSample sample(padded({64, 64}), 1);
  std::vector<GridConvolver> convolvers;
  for (int i = 0; i < 10; ++i) {
    ASSERT_EQ(sample.run(convolvers.emplace_back(convolver_for(rig, sample))), "");
  }
  EXPECT_GE(rig.engine.gpu_calls(), 3U);
  EXPECT_GE(rig.calls("over_memory_cap"), 1U);
  EXPECT_LE(rig.stand_in.peak_device_bytes, 2 * mebibyte);
  convolvers.clear();
  EXPECT_EQ(rig.stand_in.device_bytes, 0U);
  EXPECT_EQ(once(rig, sample), "");
}

TEST(Convolver, VerifyPassesItsResultsAndCatchesAPlantedError) {
  if (!has_device()) GTEST_SKIP() << "needs a device";
  const QuietStderr quiet;
  Rig rig(verifying_settings());
  std::mt19937 random(3);
  for (unsigned seed = 0; seed < 10; ++seed) {
    ASSERT_EQ(once(rig, {random_convolution(random), seed, true, seed % 3 == 0}, seed % 2 == 0),
              "");
  }
  EXPECT_EQ(totals_of(rig.engine.summary()).verified_calls, 10U);
  rig.stand_in.flips_bits = true;
  EXPECT_EQ(once(rig, {padded({20, 20}), 1}, true), "");
  EXPECT_EQ(totals_of(rig.engine.summary()).wrong_calls, backend() == Backend::stand_in ? 1U : 0U);
}

TEST(Convolver, AnyDeviceCallMayFail) {
  FFTLIFT_STAND_IN_ONLY();
  const QuietStderr quiet;
  Convolution awkward = padded({7, 5});
  awkward.axes[0].periodic = true;
  for (const auto severity :
       {DeviceError::Severity::call_failed, DeviceError::Severity::device_lost}) {
    for (const int variant : {0, 1, 2, 3}) {
      ConvolutionSample sample(variant == 3 ? awkward : padded({9, 8}), 1, false, variant == 2);
      for (long call = 1, failed = 1; failed != 0; ++call) {
        Rig rig(device_settings(mebibyte));
        rig.stand_in.failing_call = call;
        rig.stand_in.severity = severity;
        {
          GridConvolver convolver = convolver_for(rig, sample);
          ASSERT_EQ(sample.run(convolver, variant == 1), "") << "failing call " << call;
        }
        EXPECT_LE(rig.stand_in.device_bytes, variant == 3 ? 2 * StandIn::bytes_per_fft : 0);
        failed = rig.stand_in.has_failed() ? 1 : 0;
        EXPECT_TRUE(failed != 0 ? rig.has_note("planted failure") : rig.engine.gpu_calls() == 1);
      }
    }
  }
}

}  // namespace
}  // namespace fftlift::test
