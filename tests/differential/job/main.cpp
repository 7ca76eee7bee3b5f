// Usage: job_caller INTERFACE HABIT NUMBER. The habits here are about modes, signals and threads.
#include <dirent.h>
#include <dlfcn.h>
#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <csignal>
#include <limits>
#include <memory>
#include <thread>
#include <vector>

#include "callers/caller.hpp"
#include "differential/job/planes.hpp"

namespace fftlift::test {
namespace {

using Doubles = std::numeric_limits<double>;

// Its transform is large enough to get idle cores at the first call.
struct Job {
  static constexpr int rows = 1024;
  static constexpr int columns = 512;

  void run() { plane.transform(in.data(), out.data()); }
  // In the last rows, which a helper is as likely to get as the caller.
  void fill_end(double value) {
    std::fill(in.begin(), in.end(), 0);
    std::fill(in.end() - in.size() / 4, in.end(), value);  // NOLINT(*-narrowing-conversions)
  }

  std::vector<Value> in = std::vector<Value>(std::size_t{rows} * columns);
  std::vector<Value> out = in;
  Plane plane{rows, columns, in.data(), out.data()};
};

void flush_to_zero() {
#if defined(__x86_64__)
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040U);
#else
  __builtin_aarch64_set_fpcr(__builtin_aarch64_get_fpcr() | 1U << 24);
#endif
}

void print_flags(long /*unused*/) {
  Job job;
  const auto run = [&](const char* what, double value, int mask) {
    job.fill_end(value);
    std::feclearexcept(FE_ALL_EXCEPT);
    job.run();
    std::printf("%s: flags %x\n", what, std::fetestexcept(mask));
  };
  run("zeros", 0, FE_ALL_EXCEPT);
  run("thirds", 1.0 / 3, FE_ALL_EXCEPT);
  run("huge", Doubles::max() / 4, FE_ALL_EXCEPT);
  run("not a number", Doubles::quiet_NaN(), FE_ALL_EXCEPT & ~FE_INEXACT);
  run("tiny", Doubles::min() / 3, FE_ALL_EXCEPT);

  // Only additions lead to the first element, and each would round the tiny part away.
  for (const int mode : {FE_UPWARD, FE_TONEAREST}) {
    job.fill_end(0);
    for (std::size_t row = 0; row < Job::rows; ++row) {
      job.in[row * Job::columns] = row % 2 == 0 ? 1 : -1;
      job.in[row * Job::columns + 1] = 1e-30;
    }
    std::fesetround(mode);
    job.run();
    std::printf("mode %x: stays %d, rounds up %d\n", mode, std::fegetround() == mode ? 1 : 0,
                job.out[0].real() > 1e-13 ? 1 : 0);
    std::fesetround(FE_TONEAREST);
  }

  job.fill_end(Doubles::min() / 3);
  flush_to_zero();
  job.run();
  std::fesetenv(FE_DFL_ENV);
  std::printf("flushed: %td not zero\n",
              std::count_if(job.out.begin(), job.out.end(), [](Value v) { return v != 0.0; }));
}

void trap(long exception) {
  Job job;
  struct sigaction action {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t* info, void*) {
    std::printf("trap %d\n", info->si_code);
    std::exit(0);
  };
  sigaction(SIGFPE, &action, nullptr);
  job.fill_end(1);
  feenableexcept(static_cast<int>(exception));
  job.run();
  std::printf("no trap\n");
  job.fill_end(exception == FE_UNDERFLOW ? Doubles::min() * 1.1 : Doubles::max() / 4);
  job.run();
}

// Counts the threads that may run where the process may not.
int threads_elsewhere(const cpu_set_t& allowed) {
  int found = 0;
  const std::unique_ptr<DIR, int (*)(DIR*)> tasks(opendir("/proc/self/task"), closedir);
  while (const dirent* const task = readdir(tasks.get())) {
    cpu_set_t cores;
    if (task->d_name[0] != '.' &&
        sched_getaffinity(std::stoi(task->d_name), sizeof cores, &cores) == 0)
      found += CPU_EQUAL(&cores, &allowed) ? 0 : 1;
  }
  return found;
}

void bind_later(long /*unused*/) {
  Job job;
  cpu_set_t all;
  cpu_set_t one{};
  sched_getaffinity(0, sizeof all, &all);
  CPU_SET(static_cast<std::size_t>(sched_getcpu()), &one);
  for (const cpu_set_t& cores : {all, one, all}) {
    sched_setaffinity(0, sizeof cores, &cores);
    job.run();
    std::printf("%d elsewhere\n", threads_elsewhere(cores));
  }
}

// FFTW's planner is under fftlift's lock for as long as this callback lasts, as it is for all of a
// patient plan.
void run_while_planner_is_taken(long /*unused*/) {
  static Job job;
  const auto write = [](char, void*) {
    static const int once = (std::thread([] { job.run(); }).join(), 0);
    static_cast<void>(once);
  };
  using Export = void (*)(void (*)(char, void*), void*);
  reinterpret_cast<Export>(dlsym(RTLD_DEFAULT, "fftw_export_wisdom"))(write, nullptr);
  job.run();
  std::printf("done\n");
}

// A fault in the middle of a long call sends the signal, and sees whether it has acted.
void signal_during_a_call(long has_handler) {
  constexpr int side = 1024;
  constexpr std::size_t bytes = std::size_t{side} * side * sizeof(Value);
  static auto* const out =
      static_cast<Value*>(mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  static std::atomic<bool> was_handled{false};
  std::vector<Value> in(bytes / sizeof(Value));
  Plane plane(side, side, in.data(), out);
  if (has_handler != 0) std::signal(SIGTERM, [](int) { was_handled = true; });
  std::signal(SIGSEGV, [](int) {
    kill(getpid(), SIGTERM);
    usleep(100000);
    mprotect(out, bytes, PROT_READ | PROT_WRITE);
    if (!was_handled) require(write(STDERR_FILENO, "held\n", 5) == 5, "writing");
  });
  plane.transform(in.data(), out);
  std::printf("handled %d\n", was_handled ? 1 : 0);
}

}  // namespace
}  // namespace fftlift::test

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  using namespace fftlift::test;
  ::require(argc > 2, "the arguments");
  interface = argv[1];
  act_out({{"flags", print_flags},
           {"trap", trap},
           {"bind", bind_later},
           {"planner", run_while_planner_is_taken},
           {"signal", signal_during_a_call},
           {"mix", mix_allocations},
           {"grow", grow_between_blocks},
           {"zeros", allocate_zeros},
           {"turns", take_turns},
           {"phase", change_phase}},
          argc - 1, argv + 1);
  return 0;
}
