#include "device/kernel.hpp"

#include "device/host_loop.hpp"

namespace fftlift {

void sweep_on_host(const Sweep& sweep) {
  std::visit([](const auto& body) { loop_on_host(body); }, sweep.body);
}

}  // namespace fftlift
