#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "base/numbers.hpp"
#include "engine/plan.hpp"

namespace fftlift {

// The live plans, by the handle that their owner holds. Look-ups take no lock and write
// nothing: they read a version before and after, and try again if a change came between.
class PlanRegistry {
 public:
  PlanRegistry();
  ~PlanRegistry();

  // Returns null for a plan that the own library made without us.
  Plan* find(void* handle) const {
    for (;;) {
      const std::uint64_t version = version_;
      const Table& table = *table_;
      Plan* const plan = table.slots[table.probe(handle)].plan;
      if (version % 2 == 0 && version == version_) return plan;
    }
  }

  // A plan that had the same handle was destroyed behind our back, and is abandoned.
  void add(PlanPointer plan);
  // Gives a plan, ours or not, one more owner who will destroy it.
  void add_owner(void* handle);

  struct Release {
    bool was_last_owner;
    PlanPointer plan;  // It is set if that was the last owner and the plan is ours.
  };
  Release release(void* handle);

  void before_fork() { mutex_.lock(); }
  void after_fork() { mutex_.unlock(); }

 private:
  struct Slot {
    std::atomic<void*> handle{nullptr};
    std::atomic<Plan*> plan{nullptr};

    void set(void* new_handle, Plan* new_plan) {
      handle.store(new_handle, std::memory_order_release);
      plan.store(new_plan, std::memory_order_release);
    }
  };

  // The table uses open addressing, and is at most half full.
  struct Table {
    explicit Table(std::size_t size) : slots(size), mask(size - 1) {}

    std::size_t home(void* handle) const {
      return hash_with(0, reinterpret_cast<std::uintptr_t>(handle)) >> 32 & mask;
    }
    // The slot that holds the handle, or the empty one where it would go.
    std::size_t probe(void* handle) const {
      for (std::size_t at = home(handle);; at = (at + 1) & mask) {
        void* held = slots[at].handle;
        if (held == handle || held == nullptr) return at;
      }
    }

    std::vector<Slot> slots;
    std::size_t mask;
  };

  template <class Change>
  void publish(Change change);
  void grow();
  void erase(std::size_t at);

  std::atomic<std::uint64_t> version_{0};  // It is odd during a change.
  std::atomic<Table*> table_;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Table>> tables_;  // Outgrown ones stay, as a reader may be in them.
  std::size_t plans_ = 0;
  std::unordered_map<void*, std::size_t> extra_owners_;
};

}  // namespace fftlift
