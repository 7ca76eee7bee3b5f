// A third way, which the router has never heard of.
#include <gtest/gtest.h>

#include <thread>

#include "engine/rig.hpp"
#include "support/backend.hpp"

namespace fftlift::test {
namespace {

// Does complex transforms by borrowing the own library's plan, unless it is told to misbehave.
class ToyWay final : public Way {
 public:
  explicit ToyWay(Processor runs_on) : Way(runs_on, {0, 0, 0, 0}) {}

  std::unique_ptr<Transformer> transformer_for(const Problem& problem,
                                               const std::string& /*label*/) override {
    return problem.kind == Kind::c2c ? std::make_unique<Borrower>(*this) : nullptr;
  }

  std::optional<Reason> refusal;
  bool spoils = false;
  int calls = 0;

 private:
  struct Borrower final : Transformer {
    explicit Borrower(ToyWay& owner) : toy(owner) {}

    Attempt run(TransformCall& call, const std::optional<Budget>& /*budget*/) override {
      if (toy.refusal) return {toy.refusal};
      ++toy.calls;
      call.own_plan.execute(call.arrays);
      if (toy.spoils) *static_cast<double*>(call.arrays.out) += 1;
      return {};
    }

    ToyWay& toy;
  };
};

ToyWay& add_toy(Rig& rig, Processor processor) {
  return static_cast<ToyWay&>(rig.engine.add_way(std::make_unique<ToyWay>(processor)));
}

TEST(Router, TimesAThirdWayBesideTheOtherTwo) {
  Rig rig(automatic_settings(), {0, 0, 0, 0});
  const ToyWay& toy = add_toy(rig, Processor::cpu);
  Sample sample(dense_problem(Kind::c2c, {64, 64}));
  std::uint64_t calls = 0;
  for (; calls < 20000 && (toy.calls < 2 || rig.calls("gpu_trial") < 2); ++calls) {
    ASSERT_EQ(rig.run(sample), "");
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
  EXPECT_GE(toy.calls, 2);
  EXPECT_GE(rig.calls("gpu_trial"), 2U);
  const Totals totals = totals_of(rig.engine.summary());
  EXPECT_EQ(totals.calls(), calls);
  EXPECT_EQ(totals.gpu_calls, rig.engine.gpu_calls());
  EXPECT_GT(totals.cpu_calls, static_cast<std::uint64_t>(toy.calls));
}

TEST(Router, GoesOnLearningWhenOneOfThreeWaysIsGone) {
  FFTLIFT_STAND_IN_ONLY();
  Rig rig(automatic_settings());
  const ToyWay& toy = add_toy(rig, Processor::cpu);
  rig.engine.gpu().close();
  Sample sample(dense_problem(Kind::c2c, {64, 64}));
  for (int call = 0; call < 4; ++call) ASSERT_EQ(rig.run(sample), "");
  EXPECT_EQ(toy.calls, 3);
  EXPECT_EQ(rig.calls("cpu_trial"), 3U);
}

TEST(Router, FallsBackDownTheListAndOffersAWayOnlyWhatItTakes) {
  Rig rig;
  ToyWay& toy = add_toy(rig, Processor::gpu);
  Sample complex(dense_problem(Kind::c2c, {40}));
  Sample real(dense_problem(Kind::r2c, {40}));
  EXPECT_EQ(rig.run(complex), "");
  EXPECT_FALSE(rig.engine.gpu().was_asked_for());
  EXPECT_EQ(rig.run(real), "");
  EXPECT_TRUE(rig.engine.gpu().was_asked_for());

  toy.refusal = Reason::out_of_memory;
  EXPECT_EQ(rig.run(complex), "");
  EXPECT_EQ(rig.calls("out_of_memory"), 1U);
  rig.engine.gpu().close();
  EXPECT_EQ(rig.run(complex), "");
  EXPECT_EQ(rig.calls("exiting"), 1U);
  EXPECT_EQ(toy.calls, 1);
  EXPECT_EQ(rig.engine.gpu_calls(), 3U);
}

TEST(Router, AnOlderLibraryHasTheFirstCallsAndIsTimedAgainstFftw3) {
  Rig rig(automatic_settings(), no_gpu, {});
  Sample sample(dense_problem(Kind::c2c, {256}));
  const auto plan = rig.plan(sample);
  const OwnPlan& fftw3 = *as_transform(plan).own;
  const auto transform = rig.engine.planner(Precision::f64).transform_of(sample.problem(), true);
  std::uint64_t older_calls = 0;
  const auto slowly = [&] {
    ++older_calls;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    fftw3.execute(sample.arrays());
  };
  const FunctionRef<void()> older = slowly;
  for (int call = 0; call < 5; ++call) {
    sample.restore();
    transform->execute(sample.problem(), fftw3, sample.arrays(), &older);
    ASSERT_EQ(sample.fault(), "");
  }
  EXPECT_EQ(older_calls, 2U);
  EXPECT_EQ(rig.calls("fftw3"), 3U);
}

TEST(Router, VerifiesAThirdWay) {
  const QuietStderr quiet;
  Rig rig(verifying_settings());
  ToyWay& toy = add_toy(rig, Processor::gpu);
  Sample sample(dense_problem(Kind::c2c, {40}, 1, true));
  for (const bool spoils : {false, true}) {
    toy.spoils = spoils;
    EXPECT_EQ(rig.run(sample), "");
  }
  EXPECT_EQ(toy.calls, 2);
  EXPECT_EQ(totals_of(rig.engine.summary()).verified_calls, 2U);
  EXPECT_EQ(totals_of(rig.engine.summary()).wrong_calls, 1U);
}

}  // namespace
}  // namespace fftlift::test
