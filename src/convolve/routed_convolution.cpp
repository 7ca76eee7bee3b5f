#include "convolve/routed_convolution.hpp"

#include "base/clock.hpp"
#include "base/error.hpp"
#include "convolve/grid_rows.hpp"
#include "engine/verification.hpp"
#include "route/policy.hpp"

namespace fftlift {

RoutedConvolution::RoutedConvolution(Engine& engine, const Convolution& convolution, RouteMode mode)
    : engine_(engine),
      convolution_(convolution),
      images_(convolution_),
      result_(allocate_on_host(bytes_of(convolution.outputs))) {
  route = route_by_shape(mode, problem_of(convolution, smooth_periods(convolution)), std::nullopt);
  learner = Learner(engine.thresholds().shape_seconds);
  const Problem problem = problem_of(convolution, convolution.extents());
  counters = engine.counters_for(problem, Operation::convolution);
  label = "fftlift " + label_of(problem, Operation::convolution);
}

RoutedConvolution::~RoutedConvolution() { engine_.gpu().discard(std::move(gpu_)); }

std::size_t RoutedConvolution::bytes_of(int grids) const {
  return static_cast<std::size_t>(grids) * convolution_.grid_bytes();
}

void RoutedConvolution::set_kernel(std::shared_ptr<const HostKernel> kernel, bool came_from_gpu) {
  const auto previous = std::atomic_exchange(&kernel_, std::move(kernel));
  try {
    const auto ready_gpu = [&](GpuSession& session, GpuSession::Build) {
      prepare(session, make_fft_at_once);
      return Attempt{};
    };
    const bool gpu_is_next = means_gpu(route) || last_ran_on_gpu_ || came_from_gpu;
    if (!gpu_is_next || engine_.gpu().run(label.c_str(), ready_gpu).refusal) ready_cpu();
  } catch (...) {
    std::atomic_store(&kernel_, previous);
    throw;
  }
  if (counters != nullptr) counters->count_plan();
}

void RoutedConvolution::ready_cpu() {
  if (!cpu_) {
    // At least this much, asked before FFTW plans sizes that could never be run.
    const std::string purpose = "the convolution";
    require_host_memory(bytes_of(convolution_.pairs() + 2), purpose);
    auto made = std::make_unique<Ready>();
    made->method = make_cpu_method(convolution_, engine_.planner(convolution_.precision));
    const auto needs = made->method->needs();
    require_host_memory(needs.spectrum_bytes + needs.scratch_bytes + needs.load_scratch_bytes,
                        purpose);
    made->spectrum = allocate_on_host(needs.spectrum_bytes);
    made->scratch = allocate_on_host(needs.scratch_bytes);
    cpu_ = std::move(made);
  }
  const HostKernel& kernel = *kernel_;  // Only this thread writes it.
  if (cpu_->kernel_serial == kernel.serial) return;
  const Memory scratch = allocate_on_host(cpu_->method->needs().load_scratch_bytes);
  cpu_->method->load(kernel.grid, cpu_->spectrum.get(), scratch.get());
  cpu_->kernel_serial = kernel.serial;
}

void RoutedConvolution::prepare(GpuSession& session, const MakeFft& make_fft) {
  const bool is_new = !gpu_;
  if (is_new) build_on_gpu(session, make_fft);
  load_on_gpu(session);
  if (!is_new) return;
  // A first run loads the kernels, which no caller should wait for.
  gpu_->apply(dense_grid(gpu_->in_image.get(), convolution_.extents()),
              dense_grid(gpu_->out_image.get(), convolution_.extents()), false);
  session.stream().finish();
}

void RoutedConvolution::build_on_gpu(GpuSession& session, const MakeFft& make_fft) {
  auto made = std::make_unique<Ready>();
  made->method = make_device_method(convolution_, session, make_fft);
  if (gpu_) return;  // Another thread was quicker, while the plans were being made.
  const auto needs = made->method->needs();
  session.store().require_room(
      needs.spectrum_bytes + needs.scratch_bytes + needs.load_scratch_bytes +
      bytes_of(convolution_.inputs + convolution_.outputs) + convolution_.kernel_bytes());
  made->spectrum = session.lease(needs.spectrum_bytes);
  made->scratch = session.lease(needs.scratch_bytes);
  made->in_image = session.lease(bytes_of(convolution_.inputs));
  made->out_image = session.lease(bytes_of(convolution_.outputs));
  gpu_ = std::move(made);
}

// Returns whether there was anything to do.
bool RoutedConvolution::load_on_gpu(GpuSession& session) {
  const auto kernel = std::atomic_load(&kernel_);
  if (gpu_->kernel_serial == kernel->serial) return false;
  const Memory values = session.lease(convolution_.kernel_bytes());
  const Memory scratch = session.lease(gpu_->method->needs().load_scratch_bytes);
  Grid on_device = kernel->grid;
  on_device.data = values.get();
  gpu_->kernel_serial = 0;
  session.upload(values.get(), kernel->values.get(), convolution_.kernel_bytes());
  gpu_->method->load(on_device, gpu_->spectrum.get(), scratch.get());
  session.stream().finish();
  gpu_->kernel_serial = kernel->serial;
  return true;
}

void RoutedConvolution::apply(const Grid& in, const Grid& out, bool adds) {
  Gpu& gpu = engine_.gpu();
  const Operand from{in, &images_.of(in, convolution_.inputs), gpu.holds(in.data, "the input")};
  Operand to{out, &images_.of(out, convolution_.outputs), gpu.holds(out.data, "the output")};
  if (to.image->overlaps_itself) {
    reject_argument("the output's strides make its elements overlap");
  }
  const bool adds_on_host = adds && !to.on_gpu;
  if (adds_on_host) {
    to.grid = dense_grid(result_.get(), convolution_.extents());
    to.image = &images_.of(to.grid, convolution_.outputs);
  }

  last_ran_on_gpu_ = true;
  if (from.on_gpu || to.on_gpu) {
    apply_to_device_arrays(from, to, adds && to.on_gpu);
  } else {
    const Memory input =
        engine_.verifies(*this) ? dense_copy(convolution_, in, convolution_.inputs) : nullptr;
    engine_.execute(
        *this,
        [&](GpuSession& session, GpuSession::Build build) {
          return round_trip(session, build, from, to);
        },
        [&](std::size_t finished) {
          if (finished > 0) return;
          last_ran_on_gpu_ = false;
          ready_cpu();
          cpu_->apply(in, out, adds);
        });
    if (input && last_ran_on_gpu_) verify(input, to.grid);
  }
  if (adds_on_host && last_ran_on_gpu_) store_dense(convolution_, result_.get(), out, true);
}

Attempt RoutedConvolution::round_trip(GpuSession& session, GpuSession::Build build,
                                      const Operand& in, const Operand& out) {
  if (!gpu_ && build == GpuSession::Build::never) return {Reason::warming_up};
  if (!gpu_) build_on_gpu(session, make_fft_at_once);
  const bool loaded = load_on_gpu(session);

  const auto compute = [&](Stream&, std::size_t) {
    gpu_->apply(in.image->at(gpu_->in_image.get()), out.image->at(gpu_->out_image.get()), false);
  };
  TransferJob job{host_array(in.image->runs, in.grid.data, gpu_->in_image.get()),
                  host_array(out.image->runs, out.grid.data, gpu_->out_image.get()),
                  1,
                  in.image->runs.image_bytes(),
                  out.image->runs.image_bytes(),
                  false,
                  compute,
                  {in.image->serial, out.image->serial}};
  job.overwrites_input = overlap(job.in, job.out);
  Attempt attempt = session.run_job(job, device_seconds_);
  attempt.atypical |= loaded;
  return attempt;
}

void RoutedConvolution::apply_to_device_arrays(const Operand& in, const Operand& out, bool adds) {
  const double start = now();
  const Attempt attempt =
      engine_.gpu().run(label.c_str(), [&](GpuSession& session, GpuSession::Build) {
        if (!gpu_) build_on_gpu(session, make_fft_at_once);
        load_on_gpu(session);
        std::byte* const in_image = gpu_->in_image.get();
        std::byte* const out_image = gpu_->out_image.get();
        session.device().await_program();
        if (!in.on_gpu) session.upload(host_array(in.image->runs, in.grid.data, in_image));
        const Grid from = in.on_gpu ? in.grid : in.image->at(in_image);
        const Grid to = out.on_gpu ? out.grid : out.image->at(out_image);
        session.queue_again(
            {in.image->serial, out.image->serial, reinterpret_cast<std::uintptr_t>(from.data),
             reinterpret_cast<std::uintptr_t>(to.data), adds ? 1U : 0U},
            [&] { gpu_->apply(from, to, adds); });
        out.on_gpu ? session.stream().finish()
                   : session.download(host_array(out.image->runs, out.grid.data, out_image));
        return Attempt{};
      });
  if (attempt.refusal) throw error_for(attempt, "cannot convolve arrays on the GPU");
  if (counters != nullptr) counters->count_split({0, attempt.seconds});
  engine_.count_call(counters, Reason::device_arrays, now() - start);
}

void RoutedConvolution::verify(const Memory& input, const Grid& out) {
  const Precision precision = convolution_.precision;
  const std::size_t bytes = bytes_of(convolution_.outputs);
  const Memory expected = allocate_on_host(bytes);
  ready_cpu();
  cpu_->apply(dense_grid(input.get(), convolution_.extents()),
              dense_grid(expected.get(), convolution_.extents()), false);
  const long double typical =
      norm_of(precision, input.get(), bytes_of(convolution_.inputs)) *
      norm_of(precision, kernel_->values.get(), convolution_.kernel_bytes());
  if (!check_result(precision, dense_copy(convolution_, out, convolution_.outputs).get(),
                    expected.get(), bytes, typical, *counters)) {
    store_dense(convolution_, expected.get(), out, false);
  }
}

}  // namespace fftlift
