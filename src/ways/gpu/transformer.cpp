#include "ways/gpu/transformer.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace fftlift {
namespace {

void add_up(Attempt& total, const Attempt& pass) {
  total.error = pass.error;
  total.atypical |= pass.atypical;
  total.split = {total.split.copy_seconds + pass.split.copy_seconds,
                 total.split.transform_seconds + pass.split.transform_seconds, pass.split.pinned,
                 pass.split.new_arrays};
}

}  // namespace

Attempt TransformCall::run(Scheduler& scheduler, GpuSession& session, GpuSession::Build build) {
  if (!scheduler.place(arrays_)) return {Reason::overlap};
  const auto ready = build == GpuSession::Build::never
                         ? scheduler.find(session.store())
                         : scheduler.provide(session.store(), make_fft_at_once);
  if (!ready) return {Reason::warming_up};
  schedule_ = ready->schedule;
  if (!allocate_spare()) return {Reason::over_memory_cap};

  const Workspace& space = ready->space;
  const bool in_place = scheduler.placement().sharing != Placement::Sharing::none;
  Attempt total;
  std::size_t slices_before = 0;
  for (std::size_t l = 0; l < schedule_->passes.size() && !total.error; ++l) {
    const Schedule::Pass& pass = schedule_->passes[l];
    const Layout& layout = pass.layout;
    const bool spoils_input = in_place && pass.to != Schedule::Array::spare;
    const auto compute = [&](Stream& on, std::size_t slice) {
      space.queue_slice(on, layout, slice);
    };
    TransferJob job{host_array(layout.in, array(pass.from), space.buffer(layout.arrival())),
                    host_array(layout.out, array(pass.to), space.buffer(Buffer::out_image)),
                    layout.slices,
                    layout.full.bytes(Buffer::in_image),
                    (layout.closing ? *layout.closing : layout.full).bytes(Buffer::out_image),
                    spoils_input && pass.from != Schedule::Array::spare,
                    compute,
                    {ready->serial, space.serial},
                    layout.closing.has_value()};
    if (layout.streamed) {
      job.in.slots = layout.slots(Buffer::in_image);
      job.out.slots = layout.slots(Buffer::out_image);
    }
    const Attempt attempt = session.run_job(job, scheduler.device_seconds[l]);
    add_up(total, attempt);
    if (attempt.error && spoils_input)
      total.finished_slices = slices_before + attempt.finished_slices;
    slices_before += layout.slices;
  }
  return total;
}

bool TransformCall::allocate_spare() {
  if (schedule_->spare_bytes == 0) return true;
  try {
    require_host_memory(schedule_->spare_bytes, "streaming");
    spare_ = allocate_on_host(schedule_->spare_bytes);
    return true;
  } catch (const Error&) {
    return false;
  }
}

void* TransformCall::array(Schedule::Array which) const {
  if (which == Schedule::Array::spare) return spare_.get();
  return which == Schedule::Array::input ? arrays_.in : arrays_.out;
}

void TransformCall::finish_on_cpu(Planner& planner, std::size_t finished_slices) const {
  for (const auto& [layout, from, to] : schedule_->passes) {
    for (std::size_t slice = finished_slices; slice < layout.slices; ++slice) {
      planner.execute_once(layout.steps_of(slice).problem,
                           layout.arrays_of(slice, array(from), array(to)));
    }
    finished_slices -= std::min(finished_slices, layout.slices);
  }
}

}  // namespace fftlift
