#include "engine/plan_registry.hpp"

namespace fftlift {

PlanRegistry::PlanRegistry() {
  constexpr std::size_t first_size = 256;
  table_ = tables_.emplace_back(std::make_unique<Table>(first_size)).get();
}

PlanRegistry::~PlanRegistry() {
  for (const Slot& slot : tables_.back()->slots) PlanPointer(slot.plan).reset();
}

template <class Change>
void PlanRegistry::publish(Change change) {
  const std::uint64_t version = version_;
  version_.store(version + 1, std::memory_order_relaxed);
  change();
  version_.store(version + 2, std::memory_order_release);
}

void PlanRegistry::add(PlanPointer plan) {
  const std::lock_guard lock(mutex_);
  if (2 * (plans_ + 1) > tables_.back()->slots.size()) grow();
  Table& table = *tables_.back();
  void* handle = plan->handle;
  Slot& slot = table.slots[table.probe(handle)];
  if (slot.handle == nullptr) ++plans_;
  publish([&] { slot.set(handle, plan.release()); });
}

void PlanRegistry::add_owner(void* handle) {
  const std::lock_guard lock(mutex_);
  ++extra_owners_[handle];
}

PlanRegistry::Release PlanRegistry::release(void* handle) {
  const std::lock_guard lock(mutex_);
  if (const auto shared = extra_owners_.find(handle); shared != extra_owners_.end()) {
    if (--shared->second == 0) extra_owners_.erase(shared);
    return {false, nullptr};
  }
  const std::size_t at = tables_.back()->probe(handle);
  PlanPointer plan(tables_.back()->slots[at].plan);
  if (plan) {
    publish([&] { erase(at); });
    --plans_;
  }
  return {true, std::move(plan)};
}

void PlanRegistry::grow() {
  const Table& old = *tables_.back();
  Table& table = *tables_.emplace_back(std::make_unique<Table>(2 * old.slots.size()));
  for (const Slot& slot : old.slots) {
    if (slot.handle != nullptr) table.slots[table.probe(slot.handle)].set(slot.handle, slot.plan);
  }
  table_ = &table;
}

// Moves later entries back into the gap, so that no probe stops short of them.
void PlanRegistry::erase(std::size_t at) {
  Table& table = *tables_.back();
  for (std::size_t next = (at + 1) & table.mask; table.slots[next].handle != nullptr;
       next = (next + 1) & table.mask) {
    const Slot& slot = table.slots[next];
    const std::size_t displacement = (next - table.home(slot.handle)) & table.mask;
    if (displacement >= ((next - at) & table.mask)) {
      table.slots[at].set(slot.handle, slot.plan);
      at = next;
    }
  }
  table.slots[at].set(nullptr, nullptr);
}

}  // namespace fftlift
