#include "cli/bench/families.hpp"
#include "cpu/fftw.hpp"

namespace fftlift::bench {

Row measure_transform(const Library& library, const Case& benchmark, int cores,
                      const GpuRivals::Results& rivals) {
  void* const fftw = library.fftw(benchmark.shape.precision);
  const Workload workload(benchmark, fftw);
  // Programs that plan on every call cannot afford to measure.
  const unsigned flags = benchmark.replan ? flag::estimate : flag::measure;
  Timer one(library.transformer(fftw, benchmark, 1, flags), workload);
  Timer all(library.transformer(fftw, benchmark, cores, flags), workload);
  Timer ours(
      library.transformer(library.fftlift(), benchmark, library.options().fftw_threads, flags),
      workload);

  library.settle(ours);
  const double gpu_share = library.measure({&one, &all, &ours}, ours);
  return {benchmark,
          {{"fftw", one.result()},
           {"fftw_all_cores", all.result()},
           {"cufftw", rivals.cufftw},
           {"floor", rivals.floor},
           {"fftlift", ours.result()}},
          {{"input_bytes", benchmark.input_bytes()}, {"gpu_share", gpu_share}}};
}

}  // namespace fftlift::bench
