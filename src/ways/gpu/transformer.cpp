#include "ways/gpu/transformer.hpp"

#include <algorithm>

#include "base/floating_point.hpp"
#include "ways/gpu/step_queue.hpp"
#include "ways/gpu/traps.hpp"

namespace fftlift {
namespace {

void queue_slice(const Workspace& space, Stream& stream, const Layout& layout, std::size_t slice) {
  const auto queue = [&](const StepList& list, std::byte* in, std::byte* out) {
    queue_steps(list, {in, out, space.buffer(Buffer::scratch), space.buffer(Buffer::more_scratch)},
                space, stream);
  };
  const auto slot = [&](Buffer image) {
    return space.buffer(image) + layout.slots(image).start_of(slice);
  };
  if (!layout.closing)
    return queue(layout.steps_of(slice), slot(Buffer::in_image), slot(Buffer::out_image));
  queue(layout.steps_of(slice), slot(Buffer::out_image), slot(Buffer::in_image));
  if (slice + 1 == layout.slices)
    queue(*layout.closing, space.buffer(Buffer::in_image), space.buffer(Buffer::out_image));
}

// The host arrays of one call.
struct PassArrays {
  PassArrays(const Schedule& schedule, const Arrays& given) : arrays(given) {
    if (schedule.spare_bytes == 0) return;
    try {
      require_host_memory(schedule.spare_bytes, "streaming");
      spare = allocate_on_host(schedule.spare_bytes);
    } catch (const Error&) {
      throw OverMemoryCap();
    }
  }

  void* operator[](Schedule::Array which) const {
    if (which == Schedule::Array::spare) return spare.get();
    return which == Schedule::Array::input ? arrays.in : arrays.out;
  }

  const Arrays& arrays;
  Memory spare;
};

// Each slice is a problem that the own library can do too. They are counted through all passes.
auto remainder_after(std::size_t finished_slices, const Schedule& schedule, PassArrays& host) {
  auto remainder = std::make_unique<TransformCall::Remainder>();
  for (const auto& [layout, from, to] : schedule.passes) {
    for (std::size_t slice = finished_slices; slice < layout.slices; ++slice) {
      remainder->parts.emplace_back(layout.steps_of(slice).problem,
                                    layout.arrays_of(slice, host[from], host[to]));
    }
    finished_slices -= std::min(finished_slices, layout.slices);
  }
  remainder->spare = std::move(host.spare);
  return remainder;
}

}  // namespace

void GpuTransformer::prepare(const Prepared& done) {
  const auto build = [this](GpuSession& session, const MakeFft& make_fft) {
    const Scheduler::Ready ready = scheduler_.provide(session.store(), make_fft);
    session.await_arena();
    // A plan's first run loads its kernels, which no caller should wait for.
    for (const auto& [layout, from, to] : ready.schedule->passes) {
      queue_slice(ready.space, session.stream(), layout, 0);
      if (layout.slices > 1) queue_slice(ready.space, session.stream(), layout, layout.slices - 1);
    }
    session.stream().finish();
  };
  gpu_.prepare(build, done);
}

Attempt GpuTransformer::run(TransformCall& call, const std::optional<Budget>& budget) {
  if ((floating_point_traps() & (FE_OVERFLOW | FE_INVALID)) != 0 &&
      !cannot_overflow(problem_, call.arrays))
    return {Reason::may_trap};
  const auto in_turn = [&](GpuSession& session) -> Attempt {
    if (!scheduler_.place(call.arrays)) return {Reason::overlap};
    const auto ready = budget ? scheduler_.find(session.store())
                              : scheduler_.provide(session.store(), make_fft_at_once);
    return ready ? run_passes(session, *ready, call) : Attempt{Reason::warming_up};
  };
  return gpu_.run({label_.c_str(), &span_}, in_turn, budget);
}

Attempt GpuTransformer::run_passes(GpuSession& session, const Scheduler::Ready& ready,
                                   TransformCall& call) {
  const Schedule& schedule = *ready.schedule;
  const Workspace& space = ready.space;
  const bool in_place = scheduler_.placement().sharing != Placement::Sharing::none;
  session.await_arena();
  PassArrays host(schedule, call.arrays);
  Attempt attempt;
  std::size_t slices_before = 0;
  for (std::size_t p = 0; p < schedule.passes.size() && !attempt.error; ++p) {
    const Schedule::Pass& pass = schedule.passes[p];
    const Layout& layout = pass.layout;
    const bool spoils_input = in_place && pass.to != Schedule::Array::spare;
    const auto compute = [&](Stream& on, std::size_t slice) {
      queue_slice(space, on, layout, slice);
    };
    TransferJob job{host_array(layout.in, host[pass.from], space.buffer(layout.arrival())),
                    host_array(layout.out, host[pass.to], space.buffer(Buffer::out_image)),
                    layout.slices,
                    layout.full.bytes(Buffer::in_image),
                    (layout.closing ? *layout.closing : layout.full).bytes(Buffer::out_image),
                    spoils_input && pass.from != Schedule::Array::spare,
                    compute,
                    {ready.serial, space.serial},
                    layout.closing.has_value()};
    if (layout.streamed) {
      job.in.slots = layout.slots(Buffer::in_image);
      job.out.slots = layout.slots(Buffer::out_image);
    }
    const Attempt before =
        std::exchange(attempt, session.pipeline().run(job, scheduler_.device_seconds[p]));
    if (before.split) {
      attempt.atypical |= before.atypical;
      attempt.split->copy_seconds += before.split->copy_seconds;
      attempt.split->transform_seconds += before.split->transform_seconds;
    }
    attempt.partial = attempt.error && spoils_input && slices_before + job.finished_slices > 0;
    if (attempt.partial)
      call.remainder = remainder_after(slices_before + job.finished_slices, schedule, host);
    slices_before += layout.slices;
  }
  return attempt;
}

}  // namespace fftlift
