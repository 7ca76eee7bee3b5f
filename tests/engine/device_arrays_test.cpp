#include <gtest/gtest.h>

#include <thread>

#include "engine/rig.hpp"
#include "support/backend.hpp"
#include "support/random_problem.hpp"

namespace fftlift::test {
namespace {

// A copy of a sample's memory on the device.
class SampleOnDevice {
 public:
  SampleOnDevice(Rig& rig, Sample& sample, std::size_t shift = 0) : rig_(rig), sample_(sample) {
    rig.engine.device_arrays().expect();
    // The stand-in's memory is then not in the heap, where a GPU's never is.
    std::thread([&] {
      rig.engine.gpu().with_executor(
          "", [&](Executor& on) { memory_ = on.allocate(host_.size() + shift); });
    }).join();
    first_ = memory_.get() + shift;
    fill(1);
  }
  ~SampleOnDevice() {
    rig_.engine.gpu().with_executor("", [&](Executor&) { memory_.reset(); });
  }
  SampleOnDevice(const SampleOnDevice&) = delete;
  SampleOnDevice& operator=(const SampleOnDevice&) = delete;

  Arrays arrays(bool in = true, bool out = true) const {
    const auto moved = [&](void* array, bool moves) -> void* {
      return moves && array != nullptr ? first_ + (static_cast<std::byte*>(array) - host_.data())
                                       : array;
    };
    const Arrays own = sample_.arrays();
    return {moved(own.in, in), moved(own.out, out), moved(own.in_imag, in),
            moved(own.out_imag, out)};
  }
  void fill(unsigned seed) {
    sample_.fill(seed);
    rig_.engine.device_arrays().upload(first_, host_.data(), host_.size());
  }
  std::string fault() {
    rig_.engine.device_arrays().download(host_.data(), first_, host_.size());
    return sample_.fault();
  }

 private:
  Rig& rig_;
  Sample& sample_;
  std::vector<std::byte>& host_ = sample_.memory();
  Memory memory_;
  std::byte* first_;
};

PlanPointer plan_on(Rig& rig, const Problem& problem, const Arrays& arrays, unsigned flags) {
  return rig.engine.planner(problem.precision).plan(problem, arrays, flags);
}

TEST(DeviceArrays, RandomProblemsOfEveryKindAndLayoutMatchTheOracle) {
  Rig rig(automatic_settings());
  RandomProblems random(11);
  std::uint64_t calls = 0;
  for (unsigned trial = 0; trial < (backend() == Backend::gpu ? 120U : 400U); ++trial) {
    Sample sample(random.next(600), trial);
    const Problem& problem = sample.problem();
    SampleOnDevice device(rig, sample, trial % 4 == 0 ? real_bytes(problem.precision) : 0);
    const bool in = problem.in_place || trial % 5 != 1;
    const bool out = problem.in_place || trial % 5 != 2;
    const Arrays arrays = device.arrays(in, out);
    // Measuring would spoil the input, if it touched it.
    const auto plan =
        trial % 2 == 0 ? plan_on(rig, problem, arrays, flag::measure) : rig.plan(sample);
    if (!plan) continue;
    plan->execute(arrays);
    ASSERT_EQ(out ? device.fault() : sample.fault(), "") << trial;
    ASSERT_EQ(rig.calls("device_arrays"), ++calls);
  }
  EXPECT_GT(calls, 100U);
}

TEST(DeviceArrays, DenseOnesAreTransformedWhereTheyLie) {
  Rig rig(automatic_settings());
  for (const Kind kind : {Kind::c2c, Kind::r2c, Kind::c2r}) {
    for (const std::vector<int>& n : {std::vector{20, 14}, {8, 5, 7}, {9, 4}, {1}, {16}, {1, 1}}) {
      for (const int variant : {0, 1, 2, 3}) {
        Problem problem = dense_problem(kind, n, variant / 2 * 2 + 1, variant % 2 == 1);
        Sample sample(problem);
        SampleOnDevice device(rig, sample);
        const auto plan = rig.plan(sample);
        // From the second call on, it is a replay.
        for (unsigned seed = 2; seed < 5; ++seed) {
          device.fill(seed);
          plan->execute(device.arrays());
          ASSERT_EQ(device.fault(), "") << describe(problem);
        }
        if (n[0] != 20) continue;
        using Sharing = Placement::Sharing;
        const Schedule schedule = resident_schedule(
            canonical(problem), {problem.in_place ? Sharing::same_start : Sharing::none},
            Reach::aligned, Reach::aligned, [](const FftShape&) { return true; });
        EXPECT_EQ(schedule.buffer_bytes, BufferBytes{}) << describe(problem);
      }
    }
  }
}

TEST(DeviceArrays, AnInputThatIsToBeKeptIs) {
  Rig rig(automatic_settings());
  for (const std::vector<int>& n : {std::vector{20, 14}, {32}}) {
    Problem problem = dense_problem(Kind::c2r, n);
    problem.keeps_input = n.size() > 1;
    Sample sample(problem);
    SampleOnDevice device(rig, sample);
    rig.plan(sample)->execute(device.arrays());
    EXPECT_EQ(device.fault(), "");
    EXPECT_TRUE(sample.input_is_intact());
  }
}

// The stand-in does queued work only when something waits for it.
TEST(DeviceArrays, CallsOnStreamsReturnEarlyAndShareTheScratchInOrder) {
  FFTLIFT_STAND_IN_ONLY();
  Rig rig;
  std::array samples{Sample(r2r_problem({R2r::redft10}, {40}), 1),
                     Sample(r2r_problem({R2r::dht}, {30}), 2)};
  Sample on_host(r2r_problem({R2r::rodft01}, {20}));
  std::array devices{SampleOnDevice(rig, samples[0]), SampleOnDevice(rig, samples[1])};
  ASSERT_EQ(rig.run(samples[0]), "");  // After this call the arena need not grow.
  int kernels = 0;
  rig.stand_in.after_kernel = [&](const Kernel&) { ++kernels; };
  for (std::size_t i = 0; i < 2; ++i) {
    stream_of_this_thread = &devices.at(i);
    rig.plan(samples.at(i))->execute(devices.at(i).arrays());
  }
  stream_of_this_thread = nullptr;
  EXPECT_EQ(kernels, 0);
  EXPECT_EQ(rig.run(on_host), "");
  EXPECT_EQ(devices[0].fault() + devices[1].fault(), "");
}

TEST(DeviceArrays, AFailureIsAnErrorThatNamesItsCause) {
  FFTLIFT_STAND_IN_ONLY();
  const QuietStderr quiet;
  Rig rig;
  Sample sample(dense_problem(Kind::c2c, {12, 10}));
  SampleOnDevice device(rig, sample);
  const auto plan = rig.plan(sample);
  rig.stand_in.failing_call = rig.stand_in.calls + 1;
  try {
    plan->execute(device.arrays());
    ADD_FAILURE();
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), Status::gpu_failed);
    EXPECT_NE(std::string(error.what()).find("on arrays on the GPU"), std::string::npos);
    EXPECT_NE(std::string(error.what()).find("planted failure"), std::string::npos);
  }
}

}  // namespace
}  // namespace fftlift::test
