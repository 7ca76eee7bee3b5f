#include "solvers/contact/operators.hpp"

#include <cmath>

namespace fftlift::contact {
namespace {

// A grid and a kernel with its centre at half of its sizes, or at 0.
Convolution convolution_of(const Extents& grid, bool periodic, const Extents& kernel,
                           bool centred) {
  Convolution convolution;
  for (std::size_t a = 0; a < 2; ++a) {
    convolution.axes[a] = {grid[a], periodic, kernel[a], centred ? kernel[a] / 2 : 0};
  }
  return AxisOrder(grid).of(convolution);
}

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
  executor.launch(Kernels::of(
      InvertSpectrum{static_cast<std::int64_t>(needs.spectrum_bytes / sizeof(Complex<double>)),
                     reinterpret_cast<Complex<double>*>(spectrum.get()), needs.scale,
                     1e-6 * model.self_influence}));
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

Operators::Operators(const Model& model, Executor& executor, const SolverContext& context)
    : context_(context), extents_{model.mx, model.my, 1}, order_(extents_) {
  model.periodic ? set_up_periodic(model, executor) : set_up_bounded(model, executor);
  scratch_ = executor.allocate(method_->needs().scratch_bytes);
}

void Operators::set_up_bounded(const Model& model, Executor& executor) {
  const Extents periods{inverting_period(model.mx), inverting_period(model.my), 1};
  const Memory values =
      executor.allocate(static_cast<std::size_t>(volume_of(periods)) * sizeof(double));
  const Centred centred{volume_of(periods), periods[0], periods[1],
                        reinterpret_cast<double*>(values.get())};
  const Grid kernel = order_.of(dense_grid(values.get(), periods));
  method_ = method_for(convolution_of(extents_, false, periods, true), executor);

  write_kernel(model, centred, executor);
  influence_ = spectrum_of(*method_, kernel, executor);
  {
    const auto periodic = method_for(convolution_of(periods, true, periods, true), executor);
    const Memory inverse = inverse_spectrum_of(*periodic, kernel, model, executor);
    executor.launch(Kernels::of(Impulse{centred}));
    periodic->apply(inverse.get(), executor.allocate(periodic->needs().scratch_bytes).get(), kernel,
                    kernel, false);
  }
  preconditioner_ = spectrum_of(*method_, kernel, executor);
}

void Operators::set_up_periodic(const Model& model, Executor& executor) {
  const Memory values = executor.allocate(model.grid_bytes());
  const Grid kernel = order_.of(dense_grid(values.get(), extents_));
  method_ = method_for(convolution_of(extents_, true, extents_, false), executor);
  executor.put(values.get(), model.kernel.data(), model.grid_bytes());
  influence_ = spectrum_of(*method_, kernel, executor);

  if (model.floats) {
    // M treats a uniform pressure roughly as it does the longest wave.
    const double shift =
        0.1 * model.self_influence / std::sqrt(static_cast<double>(model.elements()));
    std::vector<double> shifted = model.kernel;
    for (double& value : shifted) value += shift;
    executor.put(values.get(), shifted.data(), model.grid_bytes());
  }
  preconditioner_ = inverse_spectrum_of(*method_, kernel, model, executor);
}

void Operators::apply(const Memory& spectrum, double* in, double* out) {
  method_->apply(spectrum.get(), scratch_.get(), order_.of(dense_grid(in, extents_)),
                 order_.of(dense_grid(out, extents_)), false);
}

}  // namespace fftlift::contact
