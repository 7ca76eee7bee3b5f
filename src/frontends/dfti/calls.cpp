#include "frontends/dfti/calls.hpp"

#include <new>
#include <string>

#include "base/error.hpp"

namespace fftlift::dfti {
namespace {

// Returns null if the call is only to be passed on.
OverMkl* over_mkl(const Target& target) {
  return target.within ? nullptr : static_cast<OverMkl*>(target.server);
}

long compute_alone(const Computation& call) noexcept {
  try {
    Descriptor::at(call.handle).compute(call);
    return no_error;
  } catch (const Refusal& refusal) {
    // A program that has MKL inside has lived with this status, whether or not it looks.
    if (linked_release() != Release::unknown) return status_of_call([&] { throw refusal; });
    stop((call.name() + std::string(" cannot write its output: ") + refusal.what()).c_str());
  } catch (const std::exception& error) {
    stop((call.name() + std::string(" cannot write its output: ") + error.what()).c_str());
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

long copy_descriptor(const Target& target, void* handle, void** copy,
                     AsItCame as_it_came) noexcept {
  if (target.function == nullptr) {
    return status_of_call([&] {
      void*& result = destination(copy);
      result = std::make_unique<Descriptor>(Descriptor::at(handle)).release();
    });
  }
  const long status = as_it_came();
  if (OverMkl* const mkl = over_mkl(target); mkl != nullptr && static_cast<int>(status) == no_error)
    mkl->was_copied(handle, *copy);
  return status;
}

long commit_descriptor(const Target& target, void* handle, AsItCame as_it_came) noexcept {
  if (target.function == nullptr) return status_of_call([&] { Descriptor::at(handle).commit(); });
  if (over_mkl(target) != nullptr) OverMkl::will_change(handle);
  return as_it_came();
}

// Freeing what was never created is common, and harms nothing.
long free_descriptor(const Target& target, void** handle, AsItCame as_it_came) noexcept {
  if (target.function == nullptr) {
    if (handle == nullptr || *handle == nullptr) return bad_descriptor;
    return status_of_call([&] { Descriptor::destroy(*handle); });
  }
  if (OverMkl* const mkl = over_mkl(target); mkl != nullptr && handle != nullptr)
    mkl->will_be_freed(*handle);
  return as_it_came();
}

long compute(const Target& target, const Computation& call, AsItCame as_it_came) noexcept {
  if (target.function == nullptr) return compute_alone(call);
  OverMkl* const mkl = over_mkl(target);
  // MKL's fftw_execute ends by jumping here, so its caller may have only a dlopen handle.
  if (mkl == nullptr || target.anonymous || mkl->stays_on_mkl(call)) return as_it_came();
  try {
    return mkl->compute(call, as_it_came);
  } catch (const std::exception& error) {
    stop(error.what());
  }
}

void list_was_set(const Target& target, void* handle, Key key) noexcept {
  if (OverMkl* const mkl = over_mkl(target)) mkl->list_was_set(handle, key);
}

}  // namespace fftlift::dfti
