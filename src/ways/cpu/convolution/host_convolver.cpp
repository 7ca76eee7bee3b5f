#include "ways/cpu/convolution/host_convolver.hpp"

#include "ways/cpu/convolution/cpu_method.hpp"

namespace fftlift {

std::unique_ptr<ConvolutionMethod> make_cpu_method(const Convolution& convolution,
                                                   const HostCores& cores) {
  return make_method<CpuMethod>(convolution, cores.crew, cores.vector_bits);
}

Attempt HostConvolver::load_kernel() {
  if (!ready_) {
    // At least this much, asked before tables are made for sizes that could never be run.
    const std::string purpose = "the convolution";
    require_host_memory(task_.bytes_of(task_.sizes.pairs() + 2), purpose);
    auto made = std::make_unique<ReadyMethod>();
    made->method = make_cpu_method(task_.sizes, cores_);
    const auto needs = made->method->needs();
    require_host_memory(needs.spectrum_bytes + needs.scratch_bytes + needs.load_scratch_bytes,
                        purpose);
    made->spectrum = allocate_on_host(needs.spectrum_bytes);
    made->scratch = allocate_on_host(needs.scratch_bytes);
    ready_ = std::move(made);
  }
  const HostKernel& kernel = *task_.kernel;  // Only this thread writes it.
  if (ready_->kernel_serial == kernel.serial) return {};
  const Memory scratch = allocate_on_host(ready_->method->needs().load_scratch_bytes);
  ready_->method->load(kernel.grid, ready_->spectrum.get(), scratch.get());
  ready_->kernel_serial = kernel.serial;
  return {};
}

Attempt HostConvolver::run(const ConvolutionCall& call, const std::optional<Budget>& /*budget*/) {
  load_kernel();
  ready_->apply(call.in.grid, call.out.grid, call.adds);
  return {};
}

}  // namespace fftlift
