#include <gtest/gtest.h>

#include <atomic>
#include <random>
#include <set>
#include <thread>

#include "base/lru_cache.hpp"
#include "engine/plan_registry.hpp"

namespace fftlift::test {
namespace {

TEST(LruCache, DropsWhatWasUsedLongestAgo) {
  LruCache<int> cache;
  const auto is = [](int wanted) { return [wanted](int value) { return value == wanted; }; };
  for (const int value : {1, 2, 3}) cache.insert(7, value, 10);
  ASSERT_NE(cache.find(7, is(1)), nullptr);
  cache.trim_to(25);
  EXPECT_EQ(cache.find(7, is(2)), nullptr);
  EXPECT_EQ(cache.take(7, is(3)), 3);
  EXPECT_EQ(cache.weight(), 10U);
}

// The handles are addresses in an array.
class Registry : public testing::Test {
 protected:
  void* handle(std::size_t i) { return &places_[i]; }
  void add(std::size_t i) {
    struct Idle final : Plan {
      void execute(const Arrays& /*on*/) override {}
    };
    PlanPointer plan(new Idle);
    plan->handle = handle(i);
    registry.add(std::move(plan));
  }
  bool release(std::size_t i) { return registry.release(handle(i)).plan != nullptr; }
  bool holds(std::size_t i) {
    const Plan* const plan = registry.find(handle(i));
    return plan != nullptr && plan->handle == handle(i);
  }

  PlanRegistry registry;

 private:
  std::vector<long> places_ = std::vector<long>(3000);
};

TEST_F(Registry, AgreesWithASetThroughRandomChanges) {
  std::mt19937 random(1);
  std::set<std::size_t> present;
  for (int step = 0; step < 50000; ++step) {
    const std::size_t i = random() % 3000;
    ASSERT_EQ(holds(i), present.count(i) == 1);
    if (present.insert(i).second) {
      add(i);
    } else {
      ASSERT_TRUE(release(i));
      present.erase(i);
    }
  }
  EXPECT_EQ(registry.find(nullptr), nullptr);
}

TEST_F(Registry, AReaderNeverMissesAPlanWhileOthersComeAndGo) {
  for (std::size_t i = 0; i < 100; ++i) add(i);
  std::atomic<bool> done{false};
  std::thread writer([&] {
    for (int round = 0; round < 20; ++round) {
      for (std::size_t i = 100; i < 3000; ++i) add(i);
      for (std::size_t i = 100; i < 3000; ++i) release(i);
    }
    done = true;
  });
  long misses = 0;
  for (std::size_t i = 0; !done; ++i) misses += holds(i % 100) ? 0 : 1;
  writer.join();
  EXPECT_EQ(misses, 0);
}

TEST_F(Registry, APlanLeavesWithItsLastOwner) {
  add(0);
  registry.add_owner(handle(0));
  EXPECT_FALSE(release(0));
  EXPECT_TRUE(holds(0));
  EXPECT_TRUE(release(0));
}

}  // namespace
}  // namespace fftlift::test
