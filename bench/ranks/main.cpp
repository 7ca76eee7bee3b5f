// One rank of a distributed benchmark. The first prints lines of a name and a number.
// Arguments: c2c or r2c, FFTW's flags, seconds, and the sizes.
#include <mpi.h>

#include <cstdio>
#include <random>

#include "base/clock.hpp"
#include "base/text_file.hpp"
#include "bench/timer.hpp"
#include "frontends/shared.hpp"
#include "ways/gpu/gpu.hpp"

namespace fftlift::bench {
namespace {

using Size = std::ptrdiff_t;

// FFTW's interface with its MPI library, as the program is linked to it or in the real one.
class Distributor : Resource {
 public:
  Distributor(void* library, bool real, const std::vector<Size>& n, unsigned flags)
      : library_(library) {
    const int rank = static_cast<int>(n.size());
    std::vector<Size> stored = n;
    if (real) stored.back() = n.back() / 2 + 1;
    std::array<Size, 4> parts{};
    call<void>("fftw_mpi_init");
    const auto room = static_cast<std::size_t>(
        2 * call<Size>("fftw_mpi_local_size_transposed", rank, stored.data(), MPI_COMM_WORLD,
                       parts.data(), &parts[1], &parts[2], &parts[3]));
    in_.resize(room);
    out_.resize(room);
    results_ = (flags & flag::mpi_transposed_out) != 0 ? 2 * parts[2] * stored[0]
                                                       : 2 * parts[0] * stored[1];
    for (std::size_t d = 2; d < n.size(); ++d) results_ *= stored[d];
    // FFTW's simpler planners call these two by name, and so would reach fftlift.
    const auto plan = [&](const char* name, auto... sign) {
      return call<FftwPlan>(name, rank, n.data(), Size{1}, Size{0}, Size{0}, in_.data(),
                            out_.data(), MPI_COMM_WORLD, sign..., flags);
    };
    plan_ =
        real ? plan("fftw_mpi_plan_many_dft_r2c") : plan("fftw_mpi_plan_many_dft", forward_sign);
    if (plan_ == nullptr) throw Error("FFTW-MPI refused this case");
    std::minstd_rand random(static_cast<unsigned>(parts[1] + 1));
    for (double& value : in_) value = static_cast<double>(random()) / (1 << 30) - 1;
  }
  ~Distributor() override { call<void>("fftw_destroy_plan", plan_); }

  // The seconds of the slowest rank. The input changes sign, so that a stale result shows.
  double run() {
    for (double& value : in_) value = -value;
    sign_ = -sign_;
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = now();
    call<void>("fftw_execute", plan_);
    return over_ranks(now() - start, MPI_MAX);
  }

  double error_against(const Distributor& other) const {
    double error = 0;
    double size = 0;
    for (std::size_t i = 0; i < static_cast<std::size_t>(results_); ++i) {
      error += std::pow(sign_ * out_[i] - other.sign_ * other.out_[i], 2);
      size += std::pow(other.out_[i], 2);
    }
    return std::sqrt(over_ranks(error, MPI_SUM) / over_ranks(size, MPI_SUM));
  }

  static double over_ranks(double value, MPI_Op operation) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD);
    return value;
  }

 private:
  template <class Result, class... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    return find_symbol<Result (*)(Arguments...)>(library_, name)(arguments...);
  }

  void* library_;
  std::vector<double> in_;
  std::vector<double> out_;
  Size results_ = 0;
  double sign_ = 1;
  FftwPlan plan_ = nullptr;
};

// A page that ranks share is divided among them.
double resident_bytes() { return std::stod(line_after("/proc/self/smaps_rollup", "Pss:")) * 1024; }

Way& gpu_of(Engine& engine) { return engine.gpu(); }

// Until this rank has started its GPU, or is known to have none.
void start_gpu(Engine& engine) {
  if (engine.settings().route == RouteMode::cpu) return;
  gpu_of(engine).with_executor("", [](Executor&) {});
}

void measure_ranks(const std::vector<std::string>& arguments, bool prints) {
  const bool real = arguments.at(0) == "r2c";
  const auto flags = static_cast<unsigned>(std::stoul(arguments.at(1)));
  const double seconds = std::stod(arguments.at(2));
  std::vector<Size> n;
  for (std::size_t at = 3; at < arguments.size(); ++at) n.push_back(std::stol(arguments[at]));
  const auto print = [&](const char* name, double value, MPI_Op operation = MPI_MAX) {
    value = Distributor::over_ranks(value, operation);
    if (prints) std::printf("%s %.9g\n", name, value);
  };

  Engine& engine = shared().engine;
  start_gpu(engine);
  const double resident = resident_bytes();
  Distributor ours(RTLD_DEFAULT, real, n, flags);
  // So many calls are enough to choose a way and pin the arrays.
  for (int call = 0; call < 300; ++call) {
    ours.run();
    const bool settled = engine.gpu_calls() >= 24 || gpu_of(engine).retired() ||
                         engine.settings().route == RouteMode::cpu;
    if (Distributor::over_ranks(settled ? 1 : 0, MPI_MIN) > 0 && call >= 4) break;
  }
  print("host_bytes_per_rank", resident_bytes() - resident);
  print("device_bytes_per_rank", static_cast<double>(engine.summary().peak_device_bytes));

  Distributor theirs(engine.fftw(Precision::f64).open_mpi(), real, n, flags);
  theirs.run();
  std::array<std::vector<double>, 3> samples;
  const std::uint64_t gpu_calls = engine.gpu_calls();
  for (double spent = 0; samples[0].size() < 5 || spent < seconds; spent += samples[0].back()) {
    const double exchanged = engine.summary().exchange_seconds;
    samples[0].push_back(ours.run());
    samples[1].push_back(theirs.run());
    samples[2].push_back(
        Distributor::over_ranks(engine.summary().exchange_seconds - exchanged, MPI_MIN));
  }
  int ranks = 1;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  print("fftlift", median_of(samples[0]));
  print("fftw_mpi", median_of(samples[1]));
  print("exchange_seconds", median_of(samples[2]));
  print("gpu_share",
        static_cast<double>(engine.gpu_calls() - gpu_calls) /
            static_cast<double>(samples[0].size()) / std::min(ranks, 2),
        MPI_MIN);
  print("error", ours.error_against(theirs));
}

}  // namespace
}  // namespace fftlift::bench

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  try {
    fftlift::bench::measure_ranks({argv + 1, argv + argc}, rank == 0);
  } catch (const std::exception& error) {
    fftlift::stop(error.what());
  }
  return MPI_Finalize();
}
