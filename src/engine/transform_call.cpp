#include "engine/transform_call.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace fftlift {
namespace {

void add_up(Attempt& total, const Attempt& leg) {
  total.error = leg.error;
  total.atypical |= leg.atypical;
  total.split = {total.split.copy_seconds + leg.split.copy_seconds,
                 total.split.transform_seconds + leg.split.transform_seconds, leg.split.pinned,
                 leg.split.new_arrays};
}

}  // namespace

Attempt TransformCall::run(Scheduler& scheduler, Lane& lane, Lane::Build build) {
  if (!scheduler.place(arrays_)) return {Reason::overlap};
  const auto ready = build == Lane::Build::never
                         ? scheduler.find(lane.store())
                         : scheduler.provide(lane.store(), make_fft_at_once);
  if (!ready) return {Reason::warming_up};
  schedule_ = ready->schedule;
  if (!allocate_spare()) return {Reason::over_memory_cap};

  const Workspace& space = ready->space;
  const bool in_place = scheduler.placement().sharing != Placement::Sharing::none;
  Attempt total;
  std::size_t slices_before = 0;
  for (std::size_t l = 0; l < schedule_->legs.size() && !total.error; ++l) {
    const Schedule::Leg& leg = schedule_->legs[l];
    const Layout& layout = leg.layout;
    const bool spoils_input = in_place && leg.to != Schedule::Array::spare;
    const auto compute = [&](Stream& on, std::size_t slice) {
      space.queue_slice(on, layout, slice);
    };
    Trip trip{cargo_of(layout.in, array(leg.from), space.buffer(layout.arrival())),
              cargo_of(layout.out, array(leg.to), space.buffer(Buffer::out_image)),
              layout.slices,
              layout.full.bytes(Buffer::in_image),
              (layout.closing ? *layout.closing : layout.full).bytes(Buffer::out_image),
              spoils_input && leg.from != Schedule::Array::spare,
              compute,
              {ready->serial, space.serial},
              layout.closing.has_value()};
    if (layout.streamed) {
      trip.in.slots = layout.slots(Buffer::in_image);
      trip.out.slots = layout.slots(Buffer::out_image);
    }
    const Attempt attempt = lane.make_trip(trip, scheduler.device_seconds[l]);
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
  for (const auto& [layout, from, to] : schedule_->legs) {
    for (std::size_t slice = finished_slices; slice < layout.slices; ++slice) {
      planner.execute_once(layout.stage(slice).problem,
                           layout.arrays_of(slice, array(from), array(to)));
    }
    finished_slices -= std::min(finished_slices, layout.slices);
  }
}

}  // namespace fftlift
