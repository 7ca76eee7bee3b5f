#include "ways/gpu/convolution/gpu_convolver.hpp"

#include "ways/gpu/convolution/fused_method.hpp"
#include "ways/gpu/convolution/three_step_method.hpp"

namespace fftlift {
namespace {

HostArray on_host(const ConvolutionCall::Operand& operand, const Memory& place) {
  return host_array(operand.image->runs, operand.grid.data, place.get());
}

Grid on_device(const ConvolutionCall::Operand& operand, const Memory& place) {
  return operand.on_gpu ? operand.grid : operand.image->at(place.get());
}

}  // namespace

std::unique_ptr<ConvolutionMethod> make_device_method(const Convolution& convolution,
                                                      GpuSession& session,
                                                      const MakeFft& make_fft) {
  const auto axes = choose_fused_axes(convolution, session.device().shared_bytes());
  if (axes) return make_method<FusedMethod>(convolution, *axes, session);
  return make_method<ThreeStepMethod>(convolution, session, make_fft);
}

void GpuConvolver::prepare(const Prepared& done) {
  gpu_.prepare(
      [this](GpuSession& session, const MakeFft& make_fft) { get_ready(session, make_fft); }, done);
}

Attempt GpuConvolver::load_kernel() {
  return gpu_.run({task_.label.c_str()}, [&](GpuSession& session) {
    get_ready(session, make_fft_at_once);
    return Attempt{};
  });
}

Attempt GpuConvolver::run(const ConvolutionCall& call, const std::optional<Budget>& budget) {
  const auto in_turn = [&](GpuSession& session) -> Attempt {
    if (!ready_ && budget) return {Reason::warming_up};
    if (!ready_) build(session, make_fft_at_once);
    const bool loaded = load(session);
    Attempt attempt =
        call.has_device_arrays() ? on_device_arrays(session, call) : on_host_arrays(session, call);
    attempt.atypical |= loaded;
    return attempt;
  };
  return gpu_.run({task_.label.c_str(), &span_, call.has_device_arrays()}, in_turn, budget);
}

Attempt GpuConvolver::on_host_arrays(GpuSession& session, const ConvolutionCall& call) {
  const Ready& ready = *ready_;
  const auto compute = [&](Stream&, std::size_t) {
    ready.apply(on_device(call.in, ready.in_image), on_device(call.out, ready.out_image), false);
  };
  TransferJob job{on_host(call.in, ready.in_image),
                  on_host(call.out, ready.out_image),
                  1,
                  call.in.image->runs.image_bytes(),
                  call.out.image->runs.image_bytes(),
                  false,
                  compute,
                  {call.in.image->serial, call.out.image->serial}};
  job.overwrites_input = job.in.range().overlaps(job.out.range());
  Attempt attempt = session.pipeline().run(job, device_seconds_);
  attempt.partial = job.finished_slices > 0;
  return attempt;
}

Attempt GpuConvolver::on_device_arrays(GpuSession& session, const ConvolutionCall& call) {
  const Ready& ready = *ready_;
  Pipeline& pipeline = session.pipeline();
  const Grid from = on_device(call.in, ready.in_image);
  const Grid to = on_device(call.out, ready.out_image);
  const auto queue = [&] { ready.apply(from, to, call.adds); };
  const Replays::Key key{call.in.image->serial, call.out.image->serial,
                         reinterpret_cast<std::uintptr_t>(from.data),
                         reinterpret_cast<std::uintptr_t>(to.data), call.adds ? 1U : 0U};
  Stream& programs = session.device().stream_of_program(call.programs_stream);
  const bool both = call.in.on_gpu && call.out.on_gpu;
  if (both && pipeline.replays().queue(key, session.stream(), queue, &programs)) {
    programs.finish();
    return {};
  }
  programs.finish();
  if (!call.in.on_gpu) pipeline.upload(on_host(call.in, ready.in_image));
  if (both || !pipeline.replays().queue(key, session.stream(), queue)) queue();
  call.out.on_gpu ? session.stream().finish()
                  : pipeline.download(on_host(call.out, ready.out_image));
  return {};
}

void GpuConvolver::get_ready(GpuSession& session, const MakeFft& make_fft) {
  const bool is_new = !ready_;
  if (is_new) build(session, make_fft);
  load(session);
  if (!is_new) return;
  // A first run loads the kernels, which no caller should wait for.
  ready_->apply(dense_grid(ready_->in_image.get(), task_.sizes.extents()),
                dense_grid(ready_->out_image.get(), task_.sizes.extents()), false);
  session.stream().finish();
}

void GpuConvolver::build(GpuSession& session, const MakeFft& make_fft) {
  const Convolution& sizes = task_.sizes;
  auto made = std::make_unique<Ready>();
  made->method = make_device_method(sizes, session, make_fft);
  if (ready_) return;  // Another thread was quicker, while the plans were being made.
  const auto needs = made->method->needs();
  session.store().require_room(needs.spectrum_bytes + needs.scratch_bytes +
                               needs.load_scratch_bytes +
                               task_.bytes_of(sizes.inputs + sizes.outputs) + sizes.kernel_bytes());
  made->spectrum = session.allocate(needs.spectrum_bytes);
  made->scratch = session.allocate(needs.scratch_bytes);
  made->in_image = session.allocate(task_.bytes_of(sizes.inputs));
  made->out_image = session.allocate(task_.bytes_of(sizes.outputs));
  ready_ = std::move(made);
}

// Returns whether there was anything to do.
bool GpuConvolver::load(GpuSession& session) {
  const auto kernel = std::atomic_load(&task_.kernel);
  if (ready_->kernel_serial == kernel->serial) return false;
  const Memory values = session.allocate(task_.sizes.kernel_bytes());
  const Memory scratch = session.allocate(ready_->method->needs().load_scratch_bytes);
  Grid uploaded = kernel->grid;
  uploaded.data = values.get();
  ready_->kernel_serial = 0;
  session.put(values.get(), kernel->values.get(), task_.sizes.kernel_bytes());
  ready_->method->load(uploaded, ready_->spectrum.get(), scratch.get());
  session.stream().finish();
  ready_->kernel_serial = kernel->serial;
  return true;
}

}  // namespace fftlift
