// A transform on one core while the others are busy, as a rank of a real job has it.
#include <atomic>
#include <thread>

#include "base/cores.hpp"
#include "bench/families.hpp"

namespace fftlift::bench {
namespace {

// Each other core does the same transform with FFTW, on arrays of its own.
class Neighbours {
 public:
  Neighbours(Contender& fftw, const Workload& workload) {
    const Case& benchmark = workload.benchmark();
    for (int core = 1; core < usable_cores(1); ++core) {
      const std::shared_ptr<std::byte> in = allocate_plainly(benchmark.input_bytes());
      const std::shared_ptr<std::byte> out =
          benchmark.in_place ? in : allocate_plainly(benchmark.output_bytes());
      threads_.emplace_back([this, &fftw, &workload, in, out] {
        while (!are_done_) {
          workload.write_input(in.get(), 0);
          fftw.transform(in.get(), out.get());
        }
      });
    }
  }
  ~Neighbours() {
    are_done_ = true;
    for (std::thread& thread : threads_) thread.join();
  }
  Neighbours(const Neighbours&) = delete;
  Neighbours& operator=(const Neighbours&) = delete;

 private:
  std::atomic<bool> are_done_{false};
  std::vector<std::thread> threads_;
};

// Returns null if the rival refuses the case.
std::unique_ptr<Contender> contender_of(const Rival& rival, const Case& benchmark) {
  for (const std::string& file : rival.files) {
    void* const library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) throw Error("cannot load the rival " + rival.name + ": " + dlerror());
    try {
      return std::make_unique<FftwContender>(library, benchmark, flag::measure, [] {});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next may have this precision.
    }
  }
  return nullptr;
}

}  // namespace

Row measure_on_one_core(const Library& library, const Case& benchmark, Device* /*device*/) {
  void* const fftw = library.fftw(benchmark.shape.precision);
  // An estimated plan would follow what was measured for an earlier case.
  find_symbol<void (*)()>(library.fftlift(),
                          symbol_prefix(benchmark.shape.precision) + "forget_wisdom")();
  const Workload workload(benchmark, fftw);
  std::map<std::string, Timer> timers;
  const auto add = [&](const std::string& key, void* names, unsigned flags) {
    const double start = now();
    auto contender = library.transformer(names, benchmark, 1, flags);
    const double seconds = now() - start;
    timers.try_emplace(key, std::move(contender), workload);
    return seconds;
  };
  const auto for_neighbours = library.transformer(fftw, benchmark, 1, flag::estimate);
  const double own_planning = add("fftw_estimated", fftw, flag::estimate);
  const double our_planning = add("fftlift", library.fftlift(), flag::estimate);
  const double measuring = add("fftw", fftw, flag::measure);
  for (const Rival& rival : library.options().rivals) {
    if (auto contender = contender_of(rival, benchmark))
      timers.try_emplace(rival_key(rival.name), std::move(contender), workload);
  }

  Timer& ours = timers.at("fftlift");
  const Timer& own = timers.at("fftw_estimated");
  std::vector<Timer*> all;
  all.reserve(timers.size());
  for (auto& [key, timer] : timers) {
    if (&timer != &own) timer.borrow_arrays(own);
    all.push_back(&timer);
  }
  const Neighbours neighbours(*for_neighbours, workload);
  constexpr std::size_t calls_to_choose_a_way = 6;
  ours.take_turn(0, calls_to_choose_a_way);
  constexpr int turns = 15;  // Neighbours make the speed of a core drift.
  Row row{benchmark,
          {},
          {{"gpu_share", library.measure(all, ours, turns)}, {"measuring_seconds", measuring}}};
  for (const auto& [key, timer] : timers) row.times[key] = timer.result();
  row.figures["gain_with_planning_and_trials"] =
      (own_planning + own.all_seconds() / own.all_calls() * ours.all_calls()) /
      (our_planning + ours.all_seconds());
  return row;
}

}  // namespace fftlift::bench
