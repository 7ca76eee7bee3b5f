// What fortran/contact/adapter.f90 calls. Each returns 1 if the arrays hold fftlift's answer, and
// otherwise has called `own(data)`.
#include "frontends/solvers/context.hpp"
#include "solvers/contact/adapter/adapter.hpp"

namespace {

using namespace fftlift;
using namespace fftlift::contact::adapter;

// Null if the work must be left. The adapter is never destroyed, since threads may outlive the
// exit.
template <class Work>
Adapter* adapter_for(const Work& work) noexcept {
  try {
    if (work.size != sizeof work)
      throw Error("the adapter for CONTACT is of another build of fftlift");
    static auto* const adapter = new Adapter(context());
    return adapter;
  } catch (const std::exception& error) {
    static std::atomic<bool> has_warned{false};
    if (!has_warned.exchange(true))
      warn(std::string(error.what()) + ", so CONTACT does all the work");
    return nullptr;
  }
}

}  // namespace

extern "C" FFTLIFT_API int fftlift_private_contact_case(Case* c, void (*own)(void*), void* data) {
  const auto leave = [&] { own(data); };
  if (Adapter* const adapter = adapter_for(*c)) return adapter->solve(*c, leave) ? 1 : 0;
  leave();
  return 0;
}

extern "C" FFTLIFT_API int fftlift_private_contact_stress(const StressCase* c, void (*own)(void*),
                                                          void* data) {
  const auto leave = [&] { own(data); };
  if (Adapter* const adapter = adapter_for(*c)) return adapter->find_stress(*c, leave) ? 1 : 0;
  leave();
  return 0;
}
