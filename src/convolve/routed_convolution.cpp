#include "convolve/routed_convolution.hpp"

#include "base/error.hpp"
#include "layout/grid_rows.hpp"
#include "ways/gpu/gpu.hpp"

namespace fftlift {

RoutedConvolution::RoutedConvolution(Engine& engine, const Convolution& convolution, RouteMode mode)
    : Work(engine.settings().ranks),
      engine_(engine),
      task_{convolution, "fftlift " + label_of(problem_of(convolution, convolution.extents()),
                                               Operation::convolution)},
      policy_(policy_by_shape(mode, problem_of(convolution, smooth_periods(convolution)),
                              std::nullopt)),
      images_(task_.sizes),
      result_(allocate_on_host(task_.bytes_of(convolution.outputs))) {
  for (const auto& way : engine.ways()) {
    auto convolver = way->convolver_for(task_);
    if (!convolver) continue;
    add_way(*way, task_.bytes_of(convolution.inputs + convolution.outputs));
    convolvers_.push_back(std::move(convolver));
  }
  counters = engine.router().counters_for(problem_of(convolution, convolution.extents()),
                                          Operation::convolution);
}

void RoutedConvolution::set_kernel(std::shared_ptr<const HostKernel> kernel, bool came_from_gpu) {
  const auto previous = std::atomic_exchange(&task_.kernel, std::move(kernel));
  try {
    const Route* const told = std::get_if<Route>(&policy_);
    const bool gpu_is_next = (told != nullptr && told->on_gpu()) || came_from_gpu;
    const auto load = [&](std::size_t way, const std::optional<Budget>&) {
      return convolvers_[way]->load_kernel();
    };
    engine_.router().run(*this, {load},
                         Route{gpu_is_next ? Processor::gpu : last_ran_on_, Reason::requested});
  } catch (...) {
    std::atomic_store(&task_.kernel, previous);
    throw;
  }
  if (counters != nullptr) counters->count_plan();
}

ConvolutionCall::Operand RoutedConvolution::operand_of(const Grid& grid, int components,
                                                       const char* name) {
  const bool on_gpu = engine_.gpu().holds(grid.data, name);
  if (on_gpu && reinterpret_cast<std::uintptr_t>(grid.data) % task_.sizes.element_bytes() != 0)
    reject_argument("a complex array on the GPU must be aligned to the size of its elements");
  return {grid, &images_.of(grid, components), on_gpu};
}

void RoutedConvolution::apply(const Grid& in, const Grid& out, bool adds) {
  const Convolution& sizes = task_.sizes;
  const ConvolutionCall as_asked{operand_of(in, sizes.inputs, "the input"),
                                 operand_of(out, sizes.outputs, "the output"), adds,
                                 stream_of_this_thread};
  if (as_asked.out.image->overlaps_itself)
    reject_argument("the output's strides make its elements overlap");
  ConvolutionCall elsewhere = as_asked;
  if (adds && !as_asked.out.on_gpu) {
    const Grid result = dense_grid(result_.get(), sizes.extents());
    elsewhere.out = {result, &images_.of(result, sizes.outputs), false};
    elsewhere.adds = false;
  }

  Attempt last_elsewhere;
  bool has_sum_to_add = false;
  const auto run = [&](std::size_t way, const std::optional<Budget>& budget) -> Attempt {
    if (way == own_way && as_asked.has_device_arrays())
      throw error_for(last_elsewhere, "cannot convolve arrays on the GPU");
    // A convolution is one slice, so a partial attempt has finished it.
    if (last_elsewhere.partial) return {};
    last_ran_on_ = ways[way]->processor;
    has_sum_to_add = way != own_way && adds && !elsewhere.adds;
    if (way == own_way) return convolvers_[way]->run(as_asked, budget);
    return last_elsewhere = convolvers_[way]->run(elsewhere, budget);
  };
  Memory input;
  const auto keep_input = [&] {
    if (!as_asked.has_device_arrays()) input = dense_copy(sizes, in, sizes.inputs);
  };
  const auto check = [&] { return input ? verify(input, elsewhere.out.grid) : std::nullopt; };
  Router& router = engine_.router();
  router.count(
      *this, router.run(*this, {run, check, keep_input},
                        as_asked.has_device_arrays() ? Route{Processor::gpu, Reason::device_arrays}
                                                     : policy_));
  if (has_sum_to_add) store_dense(sizes, result_.get(), out, true);
}

std::optional<Check> RoutedConvolution::verify(const Memory& input, const Grid& result) {
  const Convolution& sizes = task_.sizes;
  const std::size_t bytes = task_.bytes_of(sizes.outputs);
  const Memory expected = allocate_on_host(bytes);
  convolvers_[own_way]->run(
      {operand_of(dense_grid(input.get(), sizes.extents()), sizes.inputs, ""),
       operand_of(dense_grid(expected.get(), sizes.extents()), sizes.outputs, ""), false},
      std::nullopt);
  const long double typical =
      norm_of(sizes.precision, input.get(), task_.bytes_of(sizes.inputs)) *
      norm_of(sizes.precision, task_.kernel->values.get(), sizes.kernel_bytes());
  auto check = compare(sizes.precision, dense_copy(sizes, result, sizes.outputs).get(),
                       expected.get(), bytes, typical);
  if (check && check->fault) {
    store_dense(sizes, expected.get(), result, false);
    check->repaired = true;
  }
  return check;
}

}  // namespace fftlift
