#include "frontends/dfti/calls.hpp"

#include <array>
#include <atomic>
#include <functional>
#include <new>
#include <string>

#include "base/error.hpp"

namespace fftlift::dfti {
namespace {

// Programs make descriptors in loops.
void warn_once(const std::string& text) {
  static std::array<std::atomic<std::size_t>, 32> said{};
  const std::size_t hash = std::hash<std::string>{}(text) | 1;
  for (auto& slot : said) {
    std::size_t seen = 0;
    if (slot.compare_exchange_strong(seen, hash)) return warn("DFTI: " + text);
    if (seen == hash) return;
  }
}

}  // namespace

long status_of_call(FunctionRef<void()> body) noexcept {
  try {
    body();
    return no_error;
  } catch (const Refusal& refusal) {
    warn_once(refusal.what());
    return refusal.status();
  } catch (const std::bad_alloc&) {
    return memory_error;
  } catch (const std::exception& error) {
    warn_once(error.what());
    return internal_error;
  }
}

long copy_descriptor(void* handle, void** copy) noexcept {
  return status_of_call([&] {
    void*& result = destination(copy);
    result = std::make_unique<Descriptor>(Descriptor::at(handle)).release();
  });
}

long commit_descriptor(void* handle) noexcept {
  return status_of_call([&] { Descriptor::at(handle).commit(); });
}

// Freeing what was never created is common, and harms nothing.
long free_descriptor(void** handle) noexcept {
  if (handle == nullptr || *handle == nullptr) return bad_descriptor;
  return status_of_call([&] { Descriptor::destroy(*handle); });
}

long compute_or_stop(void* handle, bool backward, void* in, void* out) noexcept {
  try {
    Descriptor::at(handle).compute(backward, in, out);
    return no_error;
  } catch (const std::exception& error) {
    stop((std::string(backward ? "DftiComputeBackward" : "DftiComputeForward") +
          " cannot write its output: " + error.what())
             .c_str());
  }
}

}  // namespace fftlift::dfti
