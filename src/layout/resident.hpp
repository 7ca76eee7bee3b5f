// Transforms of arrays that are on the device already. They take the same steps as the host's, in
// one slice. The first step reads the caller's array and the last writes it, if the array is its
// own image. Otherwise a kernel gathers or scatters it. From the second call on the same arrays,
// the steps are one CUDA graph on the program's stream.
#pragma once

#include "base/function_ref.hpp"
#include "layout/schedule.hpp"

namespace fftlift {

// Where an array is. A host's crosses the link as its image. Only one that is aligned as a complex
// number can be an FFT's own input or output.
enum class Reach : std::uint8_t { host, device, aligned };

// One pass in one slice, whose steps read and write the caller's arrays wherever they can.
// `pads_in_place` says whether an FFT takes such a real shape in place, with padded rows.
Schedule resident_schedule(Problem problem, const Placement& placement, Reach in, Reach out,
                           FunctionRef<bool(const FftShape&)> pads_in_place);

}  // namespace fftlift
