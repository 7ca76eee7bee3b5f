#include "solvers/contact/stress/planes.hpp"

#include <algorithm>

#include "base/numbers.hpp"
#include "solvers/contact/operators.hpp"

namespace fftlift::contact {
namespace {

constexpr std::size_t most_kept_spectrum_bytes = 32 * mebibyte;

double* doubles_in(const Memory& memory) { return reinterpret_cast<double*>(memory.get()); }

}  // namespace

Planes::Planes(const Model& model, int loads, Executor& executor)
    : model_(model),
      executor_(executor),
      loads_(loads),
      extents_{model.mx, model.my, 1},
      kernel_sizes_(model.periodic ? extents_ : Extents{2 * model.mx - 1, 2 * model.my - 1, 1}),
      order_(extents_) {
  const std::int64_t pairs = std::int64_t{loads} * group_size;
  const auto grids_of = [&](std::int64_t values) {
    return executor.allocate(static_cast<std::size_t>(pairs * values) * sizeof(double));
  };
  // The kernels, their spectra, the corners and the scratch, short of the rounding of padded sizes.
  const auto grids = static_cast<std::size_t>(model.periodic ? 3 * pairs + 4 : 9 * pairs + 12);
  executor.require(grids * model.grid_bytes(), "the stress under " + model.grid_text());
  Convolution convolution =
      convolution_of(extents_, model.periodic, kernel_sizes_, !model.periodic);
  convolution.inputs = loads;
  convolution.outputs = group_size;
  method_ = executor.method_for(convolution);
  const auto needs = method_->needs();
  spectra_ = executor.allocate(needs.spectrum_bytes);
  scratch_ = executor.allocate(std::max(needs.scratch_bytes, needs.load_scratch_bytes));
  values_ = grids_of(volume_of(kernel_sizes_));
  if (!model.periodic) {
    corners_ = grids_of((model.mx + 1) * (model.my + 1));
    return;
  }
  shifts_ = executor.allocate(needs.spectrum_bytes);
  executor.launch(StressKernels::of(
      UnitShifts{pairs * model.elements(), model.mx, model.my, doubles_in(values_)}));
  method_->load(order_.of(dense_grid(values_.get(), extents_)), shifts_.get(), scratch_.get());
  values_.reset();
}

void Planes::make_spectra(const GroupAtDepth& group, Vector offset, std::byte* spectra) {
  const Vector spacing{model_.dx, model_.dy};
  if (model_.periodic) {
    const auto needs = method_->needs();
    const auto values = static_cast<std::int64_t>(needs.spectrum_bytes / sizeof(Complex<double>));
    const Vector elements{static_cast<double>(model_.mx), static_cast<double>(model_.my)};
    return executor_.launch(StressKernels::of(
        PeriodicStress{group, values / loads_ / group_size, needs.lanes, elements, spacing, offset,
                       doubles_in(shifts_), reinterpret_cast<double*>(spectra)}));
  }
  executor_.launch(StressKernels::of(StressCorners{group, (model_.mx + 1) * (model_.my + 1),
                                                   model_.mx + 1, spacing, doubles_in(corners_)}));
  executor_.launch(StressKernels::of(StressKernel{group, model_.elements(), model_.mx, model_.my,
                                                  doubles_in(corners_), doubles_in(values_)}));
  method_->load(order_.of(dense_grid(values_.get(), kernel_sizes_)), spectra, scratch_.get());
}

std::byte* Planes::spectra_for(const GroupAtDepth& group, Vector offset) {
  const bool is_centred = offset.x == 0 && offset.y == 0;
  for (const Kept& kept : kept_) {
    if (is_centred && kept.of.group == group.group && kept.of.depth.z == group.depth.z &&
        kept.of.depth.is_second == group.depth.is_second)
      return kept.spectra.get();
  }
  constexpr std::size_t most_kept = 256;
  const std::size_t bytes = method_->needs().spectrum_bytes;
  const bool keeps = is_centred && kept_.size() < most_kept &&
                     (kept_.size() + 1) * bytes <= most_kept_spectrum_bytes &&
                     executor_.capacity().bytes > 2 * most_kept_spectrum_bytes;
  Memory own = keeps ? executor_.allocate(bytes) : Memory();
  std::byte* const spectra = keeps ? own.get() : spectra_.get();
  make_spectra(group, offset, spectra);
  if (keeps) kept_.push_back({group, std::move(own)});
  return spectra;
}

void Planes::compute(const Depth& depth, Vector offset, int groups, double* loads,
                     double* responses) {
  for (int group = 0; group < groups; ++group, responses += group_size * model_.elements()) {
    method_->apply(spectra_for({depth, group, loads_}, offset), scratch_.get(),
                   order_.of(dense_grid(loads, extents_)),
                   order_.of(dense_grid(responses, extents_)), false);
  }
}

}  // namespace fftlift::contact
