#include "base/clock.hpp"
#include "base/error.hpp"
#include "bench/families.hpp"
#include "bench/on_device.hpp"
#include "device/module.hpp"
#include "engine/engine.hpp"

namespace fftlift::bench {
namespace {

// The library reads its cap once for the process, so this has an engine of its own.
class Capped final : public Contender {
 public:
  Capped(const Library& library, const Case& benchmark)
      : engine_(
            settings_for(library.settings(), benchmark),
            [](const DeviceChoice& choice) {
              return open_device_module(cli::library_folder(), choice);
            },
            {}, now()),
        problem_(benchmark.problem()) {}

  void transform(void* in, void* out) override {
    if (!plan_)
      plan_ = engine_.planner(problem_.precision).plan(problem_, {in, out}, flag::estimate);
    const std::uint64_t before = engine_.gpu_calls();
    plan_->execute({in, out});
    if (engine_.gpu_calls() == before) throw Error("under the cap it did not run on the GPU");
  }

 private:
  static Settings settings_for(const Settings& given, const Case& benchmark) {
    Settings settings = given;
    settings.route = RouteMode::gpu;
    settings.memory_cap = std::max(benchmark.input_bytes() / 4, mebibyte);
    return settings;
  }

  Engine engine_;
  const Problem problem_;
  PlanPointer plan_;
};

}  // namespace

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
  Row row{benchmark,
          {{"fftw", one.result()},
           {"fftw_all_cores", all.result()},
           {"cufftw", rivals.cufftw},
           {"floor", rivals.floor},
           {"fftlift", ours.result()}},
          {{"input_bytes", benchmark.input_bytes()}, {"gpu_share", gpu_share}}};
  if (benchmark.capped && library.gpu_calls() > 0) {
    row.times["fftlift_capped"] = measure_alone(workload, library.options().seconds, [&] {
      return std::make_unique<Capped>(library, benchmark);
    });
  }
  return row;
}

// cuFFTW only queues the work on device arrays.
Row measure_on_device(const Library& library, const Case& benchmark, Device* device) {
  Row row{benchmark, {{"cufftw", {}}, {"fftlift", {}}}, {}};
  if (device == nullptr) return row;
  const Workload workload(benchmark, library.fftw(benchmark.shape.precision));
  const auto timer_of = [&](void* names, bool returns_early) {
    return std::make_unique<Timer>(
        std::make_unique<GivenDeviceArrays>(
            *device, benchmark,
            std::make_unique<FftwContender>(names, benchmark, flag::estimate, [] {}),
            returns_early),
        workload);
  };
  const auto ours = timer_of(library.fftlift(), false);
  void* const cufftw = benchmark.shape.kind != Kind::r2r ? open_cufftw() : nullptr;
  const auto theirs = cufftw != nullptr ? timer_of(cufftw, true) : nullptr;
  std::vector<Timer*> timers{ours.get()};
  if (theirs) timers.push_back(theirs.get());
  row.figures["gpu_share"] = library.measure(timers, *ours);
  row.times["fftlift"] = ours->result();
  if (theirs) row.times["cufftw"] = theirs->result();
  return row;
}

}  // namespace fftlift::bench
