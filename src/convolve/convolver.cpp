#include "convolve/convolver.hpp"

#include <cstring>

#include "base/error.hpp"
#include "base/guest.hpp"
#include "convolve/from_spectrum.hpp"
#include "ways/gpu/gpu.hpp"

namespace fftlift {

GridConvolver::GridConvolver(Engine& engine, const Convolution& grid, std::optional<RouteMode> wish)
    : engine_(engine),
      grid_(grid),
      order_(grid.extents()),
      mode_(mode_with_wish(engine.settings().route, wish)) {
  check_extents(grid.extents(), "the grid");
  for (const int components : {grid.inputs, grid.outputs}) {
    if (components >= 1 && components <= Convolution::max_components) continue;
    reject_argument("a convolver has 1 to 3 inputs and outputs, not " + std::to_string(components));
  }
}

void GridConvolver::check_array(const void* array, const char* name) const {
  if (array == nullptr) reject_argument(std::string(name) + " is a null pointer");
  if (reinterpret_cast<std::uintptr_t>(array) % real_bytes(grid_.precision) != 0) {
    reject_argument(std::string(name) + " is not aligned for " + name_of(grid_.precision) +
                    " precision");
  }
}

void GridConvolver::set_kernel(const Kernel& kernel) {
  check_array(kernel.values, "the kernel");
  check_extents(kernel.shape, "the kernel");
  Convolution convolution = grid_;
  for (std::size_t a = 0; a < convolution.axes.size(); ++a) {
    if (!kernel.is_spectrum && (kernel.centre[a] < 0 || kernel.centre[a] >= kernel.shape[a])) {
      reject_argument("the kernel's centre lies outside the kernel");
    }
    convolution.axes[a].kernel_n = kernel.shape[a];
    convolution.axes[a].centre = kernel.centre[a];
  }
  const std::size_t given_bytes = convolution.kernel_bytes();
  if (kernel.is_spectrum) convolution = with_kernel_of_spectrum(grid_, kernel.shape);

  const bool on_gpu = engine_.gpu().holds(kernel.values, "the kernel");
  auto copy = std::make_shared<HostKernel>();
  copy->values = copy_of(kernel, given_bytes, on_gpu);
  if (kernel.is_spectrum) {
    const CallerStateGuard guard;
    copy->values = kernel_of_spectrum(convolution, kernel.shape, copy->values.get(), engine_);
  }
  const auto& [x, y, z] = convolution.axes;
  copy->grid = order_.of(dense_grid(copy->values.get(), {x.kernel_n, y.kernel_n, z.kernel_n}));
  convolution = order_.of(convolution);

  auto work = work_ && work_->convolution() == convolution
                  ? work_
                  : std::make_shared<RoutedConvolution>(engine_, convolution, mode_);
  work->set_kernel(std::move(copy), on_gpu);
  work_ = std::move(work);
}

Memory GridConvolver::copy_of(const Kernel& kernel, std::size_t bytes, bool on_gpu) const {
  require_host_memory(bytes, "a copy of the kernel");
  Memory copy = allocate_on_host(bytes);
  const auto copy_pairs = [&](auto copy_bytes) {
    const std::size_t pair_bytes = bytes / static_cast<std::size_t>(grid_.pairs());
    for (int pair = 0; pair < grid_.pairs(); ++pair) {
      const int given =
          kernel.inputs_lead ? pair % grid_.inputs * grid_.outputs + pair / grid_.inputs : pair;
      copy_bytes(copy.get() + static_cast<std::size_t>(pair) * pair_bytes,
                 static_cast<const std::byte*>(kernel.values) +
                     static_cast<std::size_t>(given) * pair_bytes,
                 pair_bytes);
    }
  };
  copy_pairs([&](void* to, const void* from, std::size_t count) {
    on_gpu ? engine_.device_arrays().download(to, from, count) : void(std::memcpy(to, from, count));
  });
  return copy;
}

void GridConvolver::apply(const Grid& in, const Grid& out, bool adds) {
  if (!work_) reject_argument("the convolver has no kernel yet");
  check_array(in.data, "the input");
  check_array(out.data, "the output");
  work_->apply(order_.of(in), order_.of(out), adds);
}

}  // namespace fftlift
