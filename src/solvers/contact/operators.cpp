#include "solvers/contact/operators.hpp"

#include <cmath>

namespace fftlift::contact {
namespace {

// M is the inverse of A on a periodic grid of twice the size. Rounding that up to a size of the
// fused convolution spares the set-up a cuFFT plan, which can take longer than a hundred solves.
std::int64_t inverting_period(std::int64_t m) {
  return m == 1 ? 1 : 8 * smooth_from(std::max<std::int64_t>(2, divide_up<std::int64_t>(m, 4)));
}

Memory spectrum_of(ConvolutionMethod& method, const Grid& kernel, Executor& executor) {
  Memory spectrum = executor.allocate(method.needs().spectrum_bytes);
  method.load(kernel, spectrum.get(), executor.allocate(method.needs().load_scratch_bytes).get());
  return spectrum;
}

Memory inverse_spectrum_of(ConvolutionMethod& method, const Grid& kernel, const Model& model,
                           Executor& executor) {
  Memory spectrum = spectrum_of(method, kernel, executor);
  const auto needs = method.needs();
  executor.launch(Kernels::of(InvertSpectrum{
      static_cast<std::int64_t>(needs.spectrum_bytes / sizeof(Complex<double>)),
      reinterpret_cast<double*>(spectrum.get()), needs.scale, model.self_influence, needs.lanes}));
  return spectrum;
}

void write_kernel(const Model& model, const Centred& kernel, Executor& executor) {
  if (model.kernel.empty()) {
    return executor.launch(Kernels::of(HalfSpaceKernel{kernel, model.dx, model.dy, model.modulus}));
  }
  const std::size_t bytes = model.kernel.size() * sizeof(double);
  const Memory given = executor.allocate(bytes);
  executor.put(given.get(), model.kernel.data(), bytes);
  executor.launch(Kernels::of(
      ExtendKernel{kernel, reinterpret_cast<double*>(given.get()), model.mx - 1, model.my - 1}));
}

}  // namespace

Convolution convolution_of(const Extents& grid, bool periodic, const Extents& kernel,
                           bool centred) {
  Convolution convolution;
  for (std::size_t a = 0; a < 2; ++a) {
    convolution.axes[a] = {grid[a], periodic, kernel[a], centred ? kernel[a] / 2 : 0};
  }
  return AxisOrder(grid).of(convolution);
}

Operators::Operators(const Model& model, Executor& executor)
    : model_(model), executor_(executor), extents_{model.mx, model.my, 1}, order_(extents_) {
  model.periodic ? set_up_periodic(model, executor) : set_up_bounded(model, executor);
  scalar_.scratch = executor.allocate(scalar_.method->needs().scratch_bytes);
}

void Operators::set_up_bounded(const Model& model, Executor& executor) {
  const Extents periods{inverting_period(model.mx), inverting_period(model.my), 1};
  const Memory values =
      executor.allocate(static_cast<std::size_t>(volume_of(periods)) * sizeof(double));
  const Centred centred{volume_of(periods), periods[0], periods[1],
                        reinterpret_cast<double*>(values.get())};
  const Grid kernel = order_.of(dense_grid(values.get(), periods));
  scalar_.method = executor.method_for(convolution_of(extents_, false, periods, true));

  write_kernel(model, centred, executor);
  spectrum(Operator::influence).memory = spectrum_of(*scalar_.method, kernel, executor);
  {
    const auto periodic = executor.method_for(convolution_of(periods, true, periods, true));
    const Memory inverse = inverse_spectrum_of(*periodic, kernel, model, executor);
    executor.launch(Kernels::of(Impulse{centred}));
    periodic->apply(inverse.get(), executor.allocate(periodic->needs().scratch_bytes).get(), kernel,
                    kernel, false);
  }
  spectrum(Operator::preconditioner).memory = spectrum_of(*scalar_.method, kernel, executor);
}

void Operators::set_up_periodic(const Model& model, Executor& executor) {
  const Memory values = executor.allocate(model.grid_bytes());
  const Grid kernel = order_.of(dense_grid(values.get(), extents_));
  scalar_.method = executor.method_for(convolution_of(extents_, true, extents_, false));
  executor.put(values.get(), model.kernel.data(), model.grid_bytes());
  spectrum(Operator::influence).memory = spectrum_of(*scalar_.method, kernel, executor);

  if (model.floats) {
    // M treats a uniform pressure roughly as it does the longest wave.
    const double shift =
        0.1 * model.self_influence / std::sqrt(static_cast<double>(model.elements()));
    std::vector<double> shifted = model.kernel;
    for (double& value : shifted) value += shift;
    executor.put(values.get(), shifted.data(), model.grid_bytes());
  }
  spectrum(Operator::preconditioner).memory =
      inverse_spectrum_of(*scalar_.method, kernel, model, executor);
}

void Operators::provide_for(const Task& task) {
  const Extents sizes{2 * model_.mx - 1, 2 * model_.my - 1, 1};
  const Centred centred{volume_of(sizes), sizes[0], sizes[1], nullptr};
  for_each_friction_kernel(task.variant, task.compliance, centred, [&](FrictionKernel kernel) {
    Spectrum& made = spectrum(kernel.which);
    if (made.from && made.from->is_like(kernel)) return;
    if (!vector_.scratch) {
      Convolution convolution = convolution_of(extents_, false, sizes, true);
      convolution.inputs = convolution.outputs = 2;
      vector_.method = executor_.method_for(convolution);
      vector_.scratch = executor_.allocate(vector_.method->needs().scratch_bytes);
    }
    const auto needed = vector_.method->needs();
    if (!made.memory) made.memory = executor_.allocate(needed.spectrum_bytes);
    const Memory values =
        executor_.allocate(4 * static_cast<std::size_t>(volume_of(sizes)) * sizeof(double));
    kernel.values = reinterpret_cast<double*>(values.get());
    made.from.reset();
    executor_.launch(Kernels::of(kernel));
    vector_.method->load(order_.of(dense_grid(values.get(), sizes)), made.memory.get(),
                         executor_.allocate(needed.load_scratch_bytes).get());
    made.from = kernel;
  });
}

void Operators::apply(Operator which, double* in, double* out) {
  const Method& by = components_of(which) == 1 ? scalar_ : vector_;
  by.method->apply(spectrum(which).memory.get(), by.scratch.get(),
                   order_.of(dense_grid(in, extents_)), order_.of(dense_grid(out, extents_)),
                   false);
}

}  // namespace fftlift::contact
