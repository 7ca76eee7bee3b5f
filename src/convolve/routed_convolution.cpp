#include "convolve/routed_convolution.hpp"

#include "base/error.hpp"
#include "convolve/grid_rows.hpp"
#include "ways/gpu/gpu.hpp"

namespace fftlift {

class RoutedConvolution::Applying {
 public:
  Applying(RoutedConvolution& work, const Grid& in, const Grid& out, bool adds)
      : work_(work),
        in_{in, &work.images_.of(in, sizes_.inputs), gpu_.holds(in.data, "the input")},
        out_{out, &work.images_.of(out, sizes_.outputs), gpu_.holds(out.data, "the output")},
        adds_(adds) {
    for (const Operand* const operand : {&in_, &out_}) {
      if (operand->on_gpu &&
          reinterpret_cast<std::uintptr_t>(operand->grid.data) % sizes_.element_bytes() != 0)
        reject_argument("a complex array on the GPU must be aligned to the size of its elements");
    }
    if (out_.image->overlaps_itself)
      reject_argument("the output's strides make its elements overlap");
    if (!adds || out_.on_gpu) return;
    result_.grid = dense_grid(work.result_.get(), sizes_.extents());
    result_.image = &work.images_.of(result_.grid, sizes_.outputs);
  }

  bool has_device_arrays() const { return in_.on_gpu || out_.on_gpu; }
  bool has_sum_to_add() const { return adds_ && !out_.on_gpu && work_.last_ran_on_gpu_; }

  Attempt run(std::size_t way, const std::optional<Budget>& budget) {
    if (way != own_way) {
      work_.last_ran_on_gpu_ = true;
      const auto in_turn = [&](GpuSession& session) -> Attempt {
        if (!work_.gpu_ && budget) return {Reason::warming_up};
        if (!work_.gpu_) work_.build_on_gpu(session, make_fft_at_once);
        const bool loaded = work_.load_on_gpu(session);
        Attempt attempt = has_device_arrays() ? on_device_arrays(session) : on_host_arrays(session);
        attempt.atypical |= loaded;
        return attempt;
      };
      return on_gpu_ = gpu_.run({work_.label_.c_str(), &work_.span_, has_device_arrays()}, in_turn,
                                budget);
    }
    if (has_device_arrays()) throw error_for(on_gpu_, "cannot convolve arrays on the GPU");
    if (on_gpu_.partial) return {};  // Its one slice was finished.
    work_.last_ran_on_gpu_ = false;
    work_.ready_cpu();
    work_.cpu_->apply(in_.grid, out_.grid, adds_);
    return {};
  }

  void keep_input() {
    if (!has_device_arrays()) input_ = dense_copy(sizes_, in_.grid, sizes_.inputs);
  }

  std::optional<Check> verify() {
    if (!input_) return std::nullopt;
    const std::size_t bytes = work_.bytes_of(sizes_.outputs);
    const Memory expected = allocate_on_host(bytes);
    work_.ready_cpu();
    work_.cpu_->apply(dense_grid(input_.get(), sizes_.extents()),
                      dense_grid(expected.get(), sizes_.extents()), false);
    const long double typical =
        norm_of(sizes_.precision, input_.get(), work_.bytes_of(sizes_.inputs)) *
        norm_of(sizes_.precision, work_.kernel_->values.get(), sizes_.kernel_bytes());
    auto check = compare(sizes_.precision, dense_copy(sizes_, result_.grid, sizes_.outputs).get(),
                         expected.get(), bytes, typical);
    if (check && check->fault) {
      store_dense(sizes_, expected.get(), result_.grid, false);
      check->repaired = true;
    }
    return check;
  }

 private:
  struct Operand {
    Grid grid;
    const GridImage* image;
    bool on_gpu;

    HostArray on_host(const Memory& place) const {
      return host_array(image->runs, grid.data, place.get());
    }
    Grid on_device(const Memory& place) const { return on_gpu ? grid : image->at(place.get()); }
  };

  Attempt on_host_arrays(GpuSession& session) {
    const Ready& ready = *work_.gpu_;
    const auto compute = [&](Stream&, std::size_t) {
      ready.apply(in_.on_device(ready.in_image), result_.on_device(ready.out_image), false);
    };
    TransferJob job{in_.on_host(ready.in_image),
                    result_.on_host(ready.out_image),
                    1,
                    in_.image->runs.image_bytes(),
                    result_.image->runs.image_bytes(),
                    false,
                    compute,
                    {in_.image->serial, result_.image->serial}};
    job.overwrites_input = job.in.range().overlaps(job.out.range());
    Attempt attempt = session.pipeline().run(job, work_.device_seconds_);
    attempt.partial = job.finished_slices > 0;
    return attempt;
  }

  Attempt on_device_arrays(GpuSession& session) {
    const Ready& ready = *work_.gpu_;
    Pipeline& pipeline = session.pipeline();
    const Grid from = in_.on_device(ready.in_image);
    const Grid to = result_.on_device(ready.out_image);
    const bool adds = adds_ && out_.on_gpu;
    const auto queue = [&] { ready.apply(from, to, adds); };
    const Replays::Key key{in_.image->serial, result_.image->serial,
                           reinterpret_cast<std::uintptr_t>(from.data),
                           reinterpret_cast<std::uintptr_t>(to.data), adds ? 1U : 0U};
    Stream& programs = session.device().stream_of_program(programs_stream_);
    const bool both = in_.on_gpu && out_.on_gpu;
    if (both && pipeline.replays().queue(key, session.stream(), queue, &programs)) {
      programs.finish();
      return {};
    }
    programs.finish();
    if (!in_.on_gpu) pipeline.upload(in_.on_host(ready.in_image));
    if (both || !pipeline.replays().queue(key, session.stream(), queue)) queue();
    out_.on_gpu ? session.stream().finish() : pipeline.download(result_.on_host(ready.out_image));
    return {};
  }

  RoutedConvolution& work_;
  const Convolution& sizes_ = work_.convolution_;
  Gpu& gpu_ = work_.engine_.gpu();
  const Operand in_, out_;
  Operand result_ = out_;  // Where the GPU writes.
  const bool adds_;
  void* const programs_stream_ = stream_of_this_thread;
  Attempt on_gpu_;
  Memory input_;
};

RoutedConvolution::RoutedConvolution(Engine& engine, const Convolution& convolution, RouteMode mode)
    : Work(engine.settings().ranks),
      engine_(engine),
      convolution_(convolution),
      policy_(policy_by_shape(mode, problem_of(convolution, smooth_periods(convolution)),
                              std::nullopt)),
      label_("fftlift " +
             label_of(problem_of(convolution, convolution.extents()), Operation::convolution)),
      images_(convolution_),
      result_(allocate_on_host(bytes_of(convolution.outputs))) {
  for (Way* const way : {engine.ways()[own_way].get(), static_cast<Way*>(&engine.gpu())})
    add_way(*way, bytes_of(convolution.inputs + convolution.outputs));
  counters = engine.router().counters_for(problem_of(convolution, convolution.extents()),
                                          Operation::convolution);
}

RoutedConvolution::~RoutedConvolution() { engine_.gpu().discard(std::move(gpu_)); }

std::size_t RoutedConvolution::bytes_of(int grids) const {
  return static_cast<std::size_t>(grids) * convolution_.grid_bytes();
}

void RoutedConvolution::set_kernel(std::shared_ptr<const HostKernel> kernel, bool came_from_gpu) {
  const auto previous = std::atomic_exchange(&kernel_, std::move(kernel));
  try {
    const Route* const told = std::get_if<Route>(&policy_);
    const bool gpu_is_next =
        (told != nullptr && told->on_gpu()) || last_ran_on_gpu_ || came_from_gpu;
    const auto get_ready = [&](std::size_t way, const std::optional<Budget>&) {
      return ways[way]->with_executor(label_.c_str(), [&](Executor& executor) {
        way == own_way ? ready_cpu()
                       : ready_gpu(static_cast<GpuSession&>(executor), make_fft_at_once);
      });
    };
    engine_.router().run(*this, {get_ready},
                         Route{gpu_is_next ? Processor::gpu : Processor::cpu, Reason::requested});
  } catch (...) {
    std::atomic_store(&kernel_, previous);
    throw;
  }
  if (counters != nullptr) counters->count_plan();
}

void RoutedConvolution::ready_cpu() {
  if (!cpu_) {
    // At least this much, asked before tables are made for sizes that could never be run.
    const std::string purpose = "the convolution";
    require_host_memory(bytes_of(convolution_.pairs() + 2), purpose);
    auto made = std::make_unique<Ready>();
    made->method = make_cpu_method(convolution_, engine_);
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

void RoutedConvolution::prepare(std::size_t /*way*/, const Prepared& done) {
  engine_.gpu().prepare(
      [this](GpuSession& session, const MakeFft& make_fft) { ready_gpu(session, make_fft); }, done);
}

void RoutedConvolution::ready_gpu(GpuSession& session, const MakeFft& make_fft) {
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
  made->spectrum = session.allocate(needs.spectrum_bytes);
  made->scratch = session.allocate(needs.scratch_bytes);
  made->in_image = session.allocate(bytes_of(convolution_.inputs));
  made->out_image = session.allocate(bytes_of(convolution_.outputs));
  gpu_ = std::move(made);
}

// Returns whether there was anything to do.
bool RoutedConvolution::load_on_gpu(GpuSession& session) {
  const auto kernel = std::atomic_load(&kernel_);
  if (gpu_->kernel_serial == kernel->serial) return false;
  const Memory values = session.allocate(convolution_.kernel_bytes());
  const Memory scratch = session.allocate(gpu_->method->needs().load_scratch_bytes);
  Grid on_device = kernel->grid;
  on_device.data = values.get();
  gpu_->kernel_serial = 0;
  session.put(values.get(), kernel->values.get(), convolution_.kernel_bytes());
  gpu_->method->load(on_device, gpu_->spectrum.get(), scratch.get());
  session.stream().finish();
  gpu_->kernel_serial = kernel->serial;
  return true;
}

void RoutedConvolution::apply(const Grid& in, const Grid& out, bool adds) {
  Applying call(*this, in, out, adds);
  const Policy policy =
      call.has_device_arrays() ? Route{Processor::gpu, Reason::device_arrays} : policy_;
  const auto run = [&](std::size_t way, const auto& budget) { return call.run(way, budget); };
  Router& router = engine_.router();
  router.count(
      *this,
      router.run(*this, {run, [&] { return call.verify(); }, [&] { call.keep_input(); }}, policy));
  if (call.has_sum_to_add()) store_dense(convolution_, result_.get(), out, true);
}

}  // namespace fftlift
