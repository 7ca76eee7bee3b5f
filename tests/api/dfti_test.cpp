#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "api/caller.hpp"
#include "api/dfti_caller.hpp"
#include "base/text.hpp"
#include "support/backend.hpp"

namespace fftlift::test {
namespace {

using dfti::Key;
namespace value = dfti::value;

TEST(Dfti, RandomDescriptorsMatchTheOracle) {
  RandomProblems random(11);
  for (unsigned trial = 0; trial < 250; ++trial) {
    const DftiRequest request = random_dfti_request(random, 2000);
    Sample sample(request.problem, trial);
    const DeviceCalls calls;
    ASSERT_EQ(request.run(our_dfti(), sample.arrays()), 0) << describe(request);
    ASSERT_EQ(sample.fault(), "") << describe(request);
    ASSERT_TRUE(calls.are(1)) << describe(request);
  }
}

// MKL's c2r is defined for Hermitian input only, so a forward transform makes it.
void make_hermitian(Sample& sample) {
  Problem forward = sample.problem();
  std::vector<int> lengths;
  for (const Dim& dim : forward.dims) lengths.push_back(static_cast<int>(dim.n));
  Sample source(dense_problem(Kind::r2c, lengths, static_cast<int>(count_of(forward.batch)), false,
                              forward.precision));
  GuruPlan(source).execute();
  const std::size_t bytes = input_element_bytes(forward);
  const auto* from = static_cast<const char*>(source.arrays().out);
  for (const std::ptrdiff_t offset : element_offsets(forward, Side::input)) {
    std::copy_n(
        from, bytes,
        static_cast<char*>(sample.arrays().in) + offset * static_cast<std::ptrdiff_t>(bytes));
    from += bytes;
  }
  sample.take_input();
}

TEST(Dfti, RandomDescriptorsMeanWhatTheyMeanToMkl) {
  const char* const path = std::getenv("FFTLIFT_TEST_MKL");
  if (path == nullptr) GTEST_SKIP() << "set FFTLIFT_TEST_MKL to the path of libmkl_rt.so";
  setenv("MKL_THREADING_LAYER", "sequential", 1);
  void* const mkl = dlopen(split(path, ':').back().c_str(), RTLD_NOW | RTLD_LOCAL);
  ASSERT_NE(mkl, nullptr) << loader_error();
  // Older releases have other defaults, with which they write past these arrays.
  std::array<char, 200> version{};
  find_symbol<void (*)(char*, int)>(mkl, "MKL_Get_Version_String")(version.data(), 199);
  if (std::strstr(version.data(), "2026.2") == nullptr) GTEST_SKIP() << "needs MKL 2026.2";
  RandomProblems random(12);
  int compared = 0;
  int refused = 0;
  int differing = 0;
  for (unsigned trial = 0; trial < 5000; ++trial) {
    const DftiRequest request = random_dfti_request(random, 2000);
    Sample sample(request.problem, trial);
    if (request.problem.kind == Kind::c2r) make_hermitian(sample);
    if (request.run(mkl, sample.arrays()) != 0) {
      ++refused;
      continue;
    }
    // On Intel's processors, MKL's own error reaches 3e-14 for lengths with a prime from 19.
    if (!(sample.error() < 100 * tolerance(request.problem.precision))) {
      std::printf("MKL differs from the oracle for %s\n", describe(request).c_str());
      ++differing;
    }
    sample.restore();
    ASSERT_EQ(request.run(our_dfti(), sample.arrays()), 0) << describe(request);
    ASSERT_EQ(sample.fault(), "") << describe(request);
    ++compared;
  }
  std::printf("%d descriptors compared with MKL, which refused %d more\n", compared, refused);
  EXPECT_GT(compared, 4000);
  // MKL 2026.2 has one or two, by processor, where all the others bear out our reading.
  EXPECT_LE(differing, 2);
}

TEST(Dfti, SmallRealPlanesOfEveryParityAndAlignment) {
  RandomProblems random(13);
  for (unsigned trial = 0; trial < 80; ++trial) {
    const Kind kind = trial % 2 == 0 ? Kind::r2c : Kind::c2r;
    Problem problem = dense_problem(kind, {random.between(1, 30), 2 * random.between(1, 20)}, 1,
                                    false, random.one_in(2) ? Precision::f32 : Precision::f64);
    problem.dims[0].in_stride += 2L * random.between(0, 2);
    problem.dims[0].out_stride *= random.one_in(4) ? 3 : 1;
    problem.scale = 0.3;
    problem.keeps_input = true;
    Sample sample(problem, trial);
    ASSERT_EQ(DftiRequest{problem}.run(our_dfti(), sample.arrays()), 0);
    ASSERT_EQ(sample.fault(), "");
  }

  // The same descriptor serves arrays that are aligned for vectors, and others.
  std::array<float, 1 + 8 * 8> reals{};
  std::array<float, 1 + 8 * 10> spectrum{};
  for (const std::size_t shift : {0U, 1U}) {
    reals.fill(1);
    DftiRequest{dense_problem(Kind::r2c, {8, 8}, 1, false, Precision::f32)}.run(
        our_dfti(), {&reals.at(shift), &spectrum.at(shift)});
    EXPECT_EQ(spectrum.at(shift), 64);
    EXPECT_EQ(spectrum.at(shift + 1), 0);
  }
}

TEST(Dfti, OnlyTheSpectrumsStridesNeedBeGiven) {
  for (const Kind kind : {Kind::r2c, Kind::c2r}) {
    Problem problem = dense_problem(kind, {18, 20});
    problem.keeps_input = true;
    Sample sample(problem);
    DftiDescriptor descriptor(our_dfti(), true, Precision::f64, true, {18, 20});
    descriptor.set(Key::placement, value::not_inplace);
    descriptor.set(Key::conjugate_even_storage, value::complex_complex);
    descriptor.set_strides(kind == Kind::r2c ? Key::output_strides : Key::input_strides,
                           {0, 11, 1});
    descriptor.commit();
    descriptor.compute(kind == Kind::c2r, sample.arrays().in, sample.arrays().out);
    EXPECT_EQ(sample.fault(), "");
  }
}

TEST(Dfti, CcsDistancesCountRealNumbers) {
  for (const Kind kind : {Kind::r2c, Kind::c2r}) {
    Sample sample(dense_problem(kind, {15}, 3, true));
    DftiDescriptor descriptor(our_dfti(), false, Precision::f64, true, {15});
    descriptor.set(Key::conjugate_even_storage, value::complex_real);
    descriptor.set(Key::packed_format, value::ccs_format);
    descriptor.set(Key::number_of_transforms, 3);
    descriptor.set(Key::input_distance, 16);
    ASSERT_EQ(descriptor.commit(), 0);
    descriptor.compute(kind == Kind::c2r, sample.arrays().in, nullptr);
    EXPECT_EQ(sample.fault(), "");
  }
}

// The spectrum of 1, 2, 4, 8 is 15, -3 + 6i, -5.
TEST(Dfti, EachPackedFormatHasItsOrder) {
  for (const auto& [format, expected] :
       {std::pair{value::ccs_format, std::array<double, 6>{15, 0, -3, 6, -5, 0}},
        {value::pack_format, {15, -3, 6, -5, 9, 9}},
        {value::perm_format, {15, -5, -3, 6, 9, 9}}}) {
    DftiDescriptor descriptor(our_dfti(), false, Precision::f64, true, {4});
    descriptor.set(Key::packed_format, format);
    descriptor.set_scale(Key::backward_scale, 0.25);
    ASSERT_EQ(descriptor.commit(), 0);
    std::array<double, 6> data{1, 2, 4, 8, 9, 9};
    descriptor.compute(false, data.data(), nullptr);
    for (std::size_t i = 0; i < data.size(); ++i) EXPECT_NEAR(data.at(i), expected.at(i), 1e-14);
    descriptor.compute(true, data.data(), nullptr);
    for (std::size_t i = 0; i < 4; ++i) EXPECT_NEAR(data.at(i), 1 << i, 1e-14);
  }
}

TEST(Dfti, SettingsReadBackAndACopyIsItsOwn) {
  for (const bool fortran : {false, true}) {
    DftiDescriptor first(our_dfti(), fortran, Precision::f32, true, {4, 6});
    EXPECT_EQ(first.get(Key::dimension), 2);
    EXPECT_EQ(first.get(Key::placement), value::inplace);
    EXPECT_EQ(first.get(Key::conjugate_even_storage), value::complex_complex);
    EXPECT_EQ(first.get(Key::commit_status), value::uncommitted);
    first.set(Key::thread_limit, 3);
    first.commit();
    DftiDescriptor second(first);
    EXPECT_EQ(second.get(Key::thread_limit), 3);
    second.set(Key::placement, value::inplace);
    EXPECT_EQ(second.get(Key::commit_status), value::committed);
    second.set_scale(Key::forward_scale, 0.5);
    EXPECT_EQ(second.get(Key::commit_status), value::uncommitted);
    EXPECT_EQ(first.get(Key::commit_status), value::committed);
    float scale = 0;
    second.call_c("DftiGetValue", second.handle, Key::forward_scale, &scale);
    EXPECT_EQ(scale, 0.5F);
  }
  const DftiDescriptor padded(our_dfti(), false, Precision::f64, true, {4, 6});
  std::array<long, 3> strides{};
  padded.call_c("DftiGetValue", padded.handle, Key::fwd_strides, strides.data());
  EXPECT_EQ(strides, (std::array<long, 3>{0, 8, 1}));
}

TEST(Dfti, BadSettingsReturnMklsClassAndCanBeMadeGood) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(DftiDescriptor(our_dfti(), false, Precision::f64, false, {4, 0}).status, 2);
  EXPECT_EQ(DftiDescriptor(our_dfti(), true, Precision::f64, false, std::vector<long>(8, 2)).status,
            2);
  DftiDescriptor descriptor(our_dfti(), false, Precision::f64, true, {8});
  EXPECT_EQ(descriptor.set(Key::dimension, 2), 3);
  EXPECT_EQ(descriptor.set(Key::real_storage, value::real_complex), 6);
  EXPECT_EQ(descriptor.commit(), 6);
  descriptor.set(Key::real_storage, value::real_real);
  descriptor.set(Key::number_of_transforms, 2);
  EXPECT_EQ(descriptor.commit(), 3);
  descriptor.set(Key::input_distance, 10);
  descriptor.set(Key::output_distance, 10);
  EXPECT_EQ(descriptor.commit(), 3);
  descriptor.set(Key::output_distance, 5);
  EXPECT_EQ(descriptor.commit(), 0);
  EXPECT_EQ(descriptor.call_c("DftiCommitDescriptor", nullptr), 5);
  EXPECT_NE(testing::internal::GetCapturedStderr().find("DFTI_REAL_COMPLEX"), std::string::npos);
}

TEST(Dfti, ThreadsShareADescriptorAndMakeTheirOwn) {
  Problem problem = dense_problem(Kind::c2r, {12, 10});
  problem.keeps_input = true;
  DftiDescriptor shared(our_dfti(), false, Precision::f64, true, {12, 10});
  shared.set(Key::placement, value::not_inplace);
  shared.commit();
  std::vector<Sample> samples(4, Sample(problem));
  std::vector<std::thread> threads;
  const DeviceCalls calls;
  threads.reserve(samples.size());
  for (Sample& sample : samples) {
    threads.emplace_back([&] {
      for (int round = 0; round < 10; ++round) {
        shared.compute(true, sample.arrays().in, sample.arrays().out);
        DftiRequest{problem}.run(our_dfti(), sample.arrays());
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const Sample& sample : samples) EXPECT_EQ(sample.fault(), "");
  EXPECT_TRUE(calls.are(80));
}

}  // namespace
}  // namespace fftlift::test
