#include "bench/timer.hpp"

#include <sys/mman.h>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/numbers.hpp"

namespace fftlift::bench {
namespace {

// What malloc does for a large array. Whether it does so below 32 MB depends on the heap's history,
// which would favour one contender or another.
Memory map_new_pages(std::size_t bytes) {
  constexpr std::size_t header = 16;
  void* const pages =
      mmap(nullptr, bytes + header, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw Error("out of memory");
  return {static_cast<std::byte*>(pages) + header,
          [=](std::byte*) { munmap(pages, bytes + header); }};
}

}  // namespace

Timer::Timer(std::unique_ptr<Contender> contender, const Workload& workload)
    : contender_(std::move(contender)),
      workload_(workload),
      sets_(contender_->needs_own_arrays()
                ? 1
                : std::max<std::size_t>(1, 16 * kibibyte / workload.benchmark().input_bytes())) {
  allocate();
}

void Timer::allocate() {
  const Case& benchmark = workload_.benchmark();
  const auto array = [&](std::size_t bytes) {
    return is_fresh() ? map_new_pages(bytes) : contender_->allocate(bytes);
  };  // NOLINT(clang-analyzer-unix.Malloc): it loses track of the deleter.
  for (ArraySet& set : sets_) {
    set.in.reset();
    set.separate_out.reset();
    set.in = array(benchmark.input_bytes());
    if (!benchmark.in_place) set.separate_out = array(benchmark.output_bytes());
    set.out = benchmark.in_place ? set.in.get() : set.separate_out.get();
  }
}

void Timer::borrow_arrays(const Timer& lender) {
  for (std::size_t i = 0; i < sets_.size(); ++i)
    sets_[i] = {Memory(lender.sets_[i].in.get(), [](std::byte*) {}), nullptr, lender.sets_[i].out};
}

void Timer::sample() {
  if (is_fresh()) allocate();
  ++round_;
  for (const ArraySet& set : sets_) {
    workload_.write_input(set.in.get(), round_);
    contender_->before_call(set.in.get());
  }
  if (workload_.benchmark().faults) *static_cast<volatile std::byte*>(map_new_pages(1).get()) = {};
  const double start = now();
  for (const ArraySet& set : sets_) contender_->transform(set.in.get(), set.out);
  const double seconds = now() - start;
  all_seconds_ += seconds;
  samples_.push_back(seconds / static_cast<double>(sets_.size()));
  for (const ArraySet& set : sets_) {
    contender_->after_call(set.out);
    const double error = workload_.error(set.out, round_);
    error_ = std::isnan(error) ? INFINITY : std::max(error_, error);
  }
}

void Timer::take_turn(double seconds, std::size_t least_samples) {
  contender_->take_turn();
  const double end = now() + seconds;
  for (std::size_t taken = 0; taken < least_samples || now() < end; ++taken) sample();
}

void Timer::end_warm_up() { samples_.clear(); }

Measurement Timer::result() const {
  return {median_of(samples_), error_, error_ > workload_.tolerance()};
}

void measure_in_turns(const std::vector<Timer*>& timers, double seconds, int turns) {
  for (Timer* const timer : timers) {
    timer->take_turn(0, 1);
    timer->end_warm_up();
  }
  for (int turn = 0; turn < turns; ++turn) {
    for (Timer* const timer : timers) timer->take_turn(seconds / turns, 1);
  }
}

Measurement measure_alone(const Workload& workload, double seconds,
                          const std::function<std::unique_ptr<Contender>()>& make) {
  try {
    Timer timer(make(), workload);
    measure_in_turns({&timer}, seconds);
    return timer.result();
  } catch (const std::exception& error) {
    warn(workload.benchmark().name + ": " + error.what());
    return {};
  }
}

}  // namespace fftlift::bench
