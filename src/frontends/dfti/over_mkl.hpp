// DFTI in a program that has a shared MKL. The caller holds MKL's real descriptor, so defaults,
// statuses and refusals are that release's. We only read the layout back from it.
//
// That happens on each call that has a choice of ways, so no change to a descriptor can be missed.
// A small table of the descriptors that stay on MKL spares the other calls that cost.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "base/lru_cache.hpp"
#include "engine/engine.hpp"
#include "frontends/dfti/configuration.hpp"
#include "frontends/exported_name.hpp"

namespace fftlift::dfti {

class OverMkl {
 public:
  // ExportedName calls this. It returns null unless the target is MKL.
  static void* choose(const ExportedName& name, const Target& target, const void* caller);

  // Small calls cost no more than this. A stale answer only leaves a call to MKL.
  bool stays_on_mkl(const Computation& call) const {
    const std::uintptr_t known =
        slot_for(call.handle, call.backward).load(std::memory_order_relaxed);
    const bool in_place = known == mark_of(call.handle, true);
    return (in_place || known == mark_of(call.handle, false)) &&
           engine_.device_arrays().are_known_on_host(
               {call.arrays[0], call.arrays[in_place ? 0 : 1]});
  }
  static void will_change(void* handle) {
    for (const bool backward : {false, true})
      slot_for(handle, backward).store(0, std::memory_order_relaxed);
  }

  // Throws Error.
  long compute(const Computation& call, FunctionRef<long()> as_it_came);

  // Once MKL has filled in its defaults, a descriptor no longer tells which strides were given.
  void list_was_set(void* handle, Key key);
  void will_be_freed(void* handle);
  void was_copied(void* handle, void* copy);

 private:
  struct Layout;
  class DescriptorPlan;

  OverMkl(Engine& engine, void* library);

  static std::uintptr_t mark_of(void* handle, bool in_place) {
    return reinterpret_cast<std::uintptr_t>(handle) | (in_place ? 1U : 0U);
  }
  static std::atomic<std::uintptr_t>& slot_for(void* handle, bool backward) {
    static std::array<std::atomic<std::uintptr_t>, 1024> slots{};
    return slots[(hash_with(0, reinterpret_cast<std::uintptr_t>(handle)) >> 32) % 512 * 2 +
                 (backward ? 1 : 0)];
  }
  bool read_back(void* handle, Configuration& c) const;
  void forget_default_strides(void* handle, Configuration& c);
  std::shared_ptr<const Layout> layout_of(const Computation& call);
  std::shared_ptr<Layout> make_layout(const Configuration& c, bool backward, void* handle) const;

  template <class Function>
  Function* function(const char* name) const {
    return find_symbol<Function*>(library_, name);
  }

  Engine& engine_;
  void* const library_;
  long (*const get_)(void*, Key, ...) = function<long(void*, Key, ...)>("DftiGetValue");
  const std::array<long (*)(void*, void*, ...), 2> compute_{
      function<long(void*, void*, ...)>("DftiComputeForward"),
      function<long(void*, void*, ...)>("DftiComputeBackward")};
  const std::array<Engine::Own*, 2> by_precision_;
  const bool has_overlapping_default_;

  std::mutex mutex_;
  LruCache<std::shared_ptr<const Layout>> layouts_;
  struct Given {
    bool input = false;
    bool output = false;
  };
  std::unordered_map<void*, Given> given_strides_;
};

}  // namespace fftlift::dfti
