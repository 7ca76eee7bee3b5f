#pragma once

#include "layout/step_list.hpp"
#include "ways/gpu/device_store.hpp"

namespace fftlift {

using BufferPlaces = std::array<std::byte*, 6>;  // A Buffer indexes it.

void queue_steps(const StepList& list, const BufferPlaces& places, const Workspace& space,
                 Stream& stream);

}  // namespace fftlift
