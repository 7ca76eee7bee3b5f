#pragma once

namespace fftlift {

// For when the program has closed the GPU driver's descriptors, whose numbers may now be its own
// files. The driver's threads would go on polling them, and its exit handlers write to them. So
// from here on all its calls on descriptors fail.
void cut_off_gpu_driver();

}  // namespace fftlift
