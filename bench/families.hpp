// Measures one case of each family. They throw Error.
#pragma once

#include "bench/gpu_rivals.hpp"
#include "bench/library.hpp"
#include "bench/results.hpp"

namespace fftlift::bench {

Row measure_transform(const Library& library, const Case& benchmark, int cores,
                      const GpuRivals::Results& rivals);

// `device` is the benchmark's own hold on fftlift's GPU, or null.
Row measure_on_device(const Library& library, const Case& benchmark, Device* device);
Row measure_on_one_core(const Library& library, const Case& benchmark, Device* device);
Row measure_convolution(const Library& library, const Case& benchmark, Device* device);
Row measure_dfti(const Library& library, const Case& benchmark, Device* device);
Row measure_mpi(const Library& library, const Case& benchmark, Device* device);
Row measure_grid(const Library& library, const Case& benchmark, Device* device);
Row measure_friction(const Library& library, const Case& benchmark, Device* device);
Row measure_contact(const Library& library, const Case& benchmark, Device* device);

}  // namespace fftlift::bench
