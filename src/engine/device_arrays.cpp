#include "engine/device_arrays.hpp"

#include <sys/auxv.h>
#include <unistd.h>

#include "base/guest.hpp"
#include "base/loaded_objects.hpp"
#include "base/shared_object.hpp"
#include "device/module.hpp"
#include "device/other_users.hpp"
#include "ways/gpu/gpu.hpp"

namespace fftlift {
namespace {

bool is_static_or_on_heap(const void* array) {
  return AddressRange{getauxval(AT_PHDR), AddressRange::of(sbrk(0), 0).begin}.contains(array);
}

}  // namespace

bool DeviceArrays::program_has_cuda() {
  if (const std::uint64_t loads = loads_and_unloads(); !has_cuda_ && loads_ != loads) {
    const Uninterrupted reading;
    const QuietLoader quiet;
    if ((gpu_driver_is_loaded() && !gpu_.was_asked_for()) || OtherCudaUsers(false).are_loaded())
      has_cuda_ = true;
    loads_ = loads;
  }
  return has_cuda_;
}

void DeviceArrays::expect() {
  if (expected_.exchange(true)) return;
  for (auto& block : known_) block = 0;
}

Residence DeviceArrays::look_up(const Arrays& on) {
  // For a readable array this takes no lock, which a jump or a fork could leave held. The program
  // may share a driver that we have started. With no driver at all, it serves its own page faults.
  const auto holds = [&](const void* array, const char* name) {
    const bool may_be =
        expected_ || (!host_can_read(array) && (gpu_.has_started() || program_has_cuda()));
    return may_be && gpu_.holds(array, name);
  };
  const auto is_on_device = [&](const void* array, const void* imaginary, const char* name) {
    const bool found = array != nullptr && holds(array, name);
    if (imaginary != nullptr && holds(imaginary, name) != found)
      reject_argument(std::string(name) + " has one part on the GPU, and the other on the host");
    if (found) expect();
    if (!found && !is_known(array) && (!expected_ || is_static_or_on_heap(array)))
      known_[block_of(array) % known_.size()] = block_of(array);
    return found;
  };
  const bool in = is_on_device(on.in, on.in_imag, "the input");
  const bool is_same = on.out == on.in && on.out_imag == on.in_imag;
  return {in, is_same ? in : is_on_device(on.out, on.out_imag, "the output"),
          stream_of_this_thread};
}

void DeviceArrays::copy(FunctionRef<void(GpuSession&)> work) {
  const Attempt attempt = gpu_.run({"fftlift copy", nullptr, true},
                                   [&, stream = stream_of_this_thread](GpuSession& session) {
                                     session.device().stream_of_program(stream).finish();
                                     work(session);
                                     return Attempt{};
                                   });
  if (attempt.refusal) throw error_for(attempt, "cannot reach an array on the GPU");
}

void DeviceArrays::download(void* host, const void* device, std::size_t bytes) {
  copy([&](GpuSession& session) { session.get(host, device, bytes); });
}

void DeviceArrays::upload(void* device, const void* host, std::size_t bytes) {
  copy([&](GpuSession& session) { session.put(device, host, bytes); });
}

}  // namespace fftlift
