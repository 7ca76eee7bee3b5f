// An FFTW program with awkward habits. Its first argument picks one, and it exits with 0 if all was
// right. It prints what the test should judge.
#include <dlfcn.h>
#include <fftw3.h>
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cfenv>
#include <complex>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "caller.hpp"
#include "fftlift/fftlift.h"

namespace {

using Value = std::complex<double>;

// A batch of complex or real transforms whose length is a multiple of 4.
class Batch {
 public:
  Batch(int n, int count, bool real = false) : n_(n), count_(count), real_(real) {
    std::array<fftw_complex, 2> apart{};
    plan_ = real ? fftw_plan_many_dft_r2c(1, &n, count, apart[0], nullptr, 1, n, &apart[1], nullptr,
                                          1, n, FFTW_ESTIMATE | FFTW_UNALIGNED)
                 : fftw_plan_many_dft(1, &n, count, apart.data(), nullptr, 1, n, &apart[1], nullptr,
                                      1, n, FFTW_FORWARD, FFTW_ESTIMATE | FFTW_UNALIGNED);
  }
  ~Batch() { fftw_destroy_plan(plan_); }
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  // An impulse at index 1 has the value -i a quarter of the way along its spectrum.
  void run() const {
    static std::atomic<int> calls{0};
    const double height = ++calls;
    const auto n = static_cast<std::size_t>(n_);
    std::vector<Value> in(n * static_cast<std::size_t>(count_));
    std::vector<Value> out(in.size());
    auto* const reals = reinterpret_cast<double*>(in.data());
    auto* const spectra = reinterpret_cast<fftw_complex*>(out.data());
    for (std::size_t at = 1; at < in.size(); at += n) reals[real_ ? at : 2 * at] = height;
    real_ ? fftw_execute_dft_r2c(plan_, reals, spectra)
          : fftw_execute_dft(plan_, reinterpret_cast<fftw_complex*>(reals), spectra);
    for (std::size_t at = n / 4; at < out.size(); at += n) {
      require(std::abs(out[at] / height - Value(0, -1)) < 1e-13, "a spectrum");
    }
  }

 private:
  int n_;
  int count_;
  bool real_;
  fftw_plan plan_;
};

double resident_bytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * getpagesize();
}

// Asks the driver, and returns 0 if none is loaded.
double used_device_bytes() {
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (driver == nullptr) return 0;
  const auto call = [&](const char* name, auto... arguments) {
    require(
        reinterpret_cast<int (*)(decltype(arguments)...)>(dlsym(driver, name))(arguments...) == 0,
        name);
  };
  void* context = nullptr;
  std::size_t free = 0;
  std::size_t total = 0;
  call("cuDevicePrimaryCtxRetain", &context, 0);
  call("cuCtxPushCurrent_v2", context);
  call("cuMemGetInfo_v2", &free, &total);
  call("cuCtxPopCurrent_v2", &context);
  return static_cast<double>(total - free);
}

void replan(long calls) {
  for (long call = 0; call < calls; ++call) Batch(1024, 4).run();
}

void hoard(long shapes) {
  constexpr int idle_plans = 100000;
  std::vector<std::unique_ptr<Batch>> plans;
  plans.push_back(std::make_unique<Batch>(8, 1));
  plans[0]->run();
  const double device_before = used_device_bytes();
  const double heap_before = heap_bytes();
  for (int i = 0; i < idle_plans; ++i) plans.push_back(std::make_unique<Batch>(8, 1));
  std::printf("bytes for each plan %g\n", (heap_bytes() - heap_before) / idle_plans);

  for (int shape = 1; shape < shapes; ++shape) {
    plans.emplace_back(std::make_unique<Batch>(8 << shape % 5, 1 + shape / 5))->run();
  }
  plans[0]->run();
  std::printf("device growth %g\n", used_device_bytes() - device_before);
  std::exit(0);  // All the plans are still alive.
}

void fork_with_a_live_plan(long /*unused*/) {
  const Batch inherited(4096, 8);
  inherited.run();
  const pid_t child = fork();
  if (child == 0) {
    inherited.run();
    Batch(512, 2).run();
    std::exit(fftlift_gpu_calls() == 0 ? 0 : 1);
  }
  int status = 1;
  require(waitpid(child, &status, 0) == child && status == 0, "the child");
  inherited.run();
}

void exit_amid_transforms(long from_a_thread) {
  static const auto* const shared = new Batch(1024, 16);
  shared->run();
  for (int t = 0; t < 3; ++t) {
    std::thread([] {
      for (;;) shared->run();
    }).detach();
  }
  const auto leave = [] {
    usleep(20000);
    std::exit(7);
  };
  from_a_thread != 0 ? std::thread(leave).join() : leave();
}

std::string status_line(const std::filesystem::path& task, const std::string& key) {
  std::ifstream status(task / "status");
  for (std::string line; std::getline(status, line);) {
    if (line.rfind(key, 0) == 0) return line.substr(key.size());
  }
  return "0";
}

// The traps are those of a Fortran program built with -ffpe-trap.
void keep_traps_and_signals(long /*unused*/) {
  const auto handlers = [] {
    std::vector<void (*)(int)> all;
    for (int signal = 1; signal < 32; ++signal) {
      struct sigaction action {};
      sigaction(signal, nullptr, &action);
      all.push_back(action.sa_handler);
    }
    return all;
  };
  std::signal(SIGUSR1, [](int) {});
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  const auto before =
      std::tuple(handlers(), fegetexcept(), status_line("/proc/thread-self", "SigBlk:"));
  for (int call = 0; call < 10; ++call) Batch(4096, 32).run();
  require(
      before == std::tuple(handlers(), fegetexcept(), status_line("/proc/thread-self", "SigBlk:")),
      "the handlers, traps or mask");
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    if (task.path().filename() == std::to_string(getpid())) continue;
    const auto blocked = std::stoull(status_line(task, "SigBlk:"), nullptr, 16);
    require((blocked >> (SIGUSR1 - 1) & 1) != 0, "a thread that would take the program's signals");
  }
}

void plan_run_and_destroy_at_random(long calls, unsigned seed) {
  std::mt19937 random(seed);
  std::array<std::unique_ptr<Batch>, 16> slots;
  for (long call = 0; call < calls; ++call) {
    auto& slot = slots.at(random() % slots.size());
    if (!slot) {
      const int n = random() % 64 == 0 ? 4096 : 8 << random() % 4;
      slot = std::make_unique<Batch>(n, 1 + static_cast<int>(random() % 4), random() % 2 == 0);
    } else {
      random() % 2 == 0 ? slot->run() : slot.reset();
    }
  }
}

// All are alive at once, and then all go to the pool.
void destroy_equal_plans(long count) {
  std::vector<std::unique_ptr<Batch>> plans;
  for (long i = 0; i < count; ++i) plans.push_back(std::make_unique<Batch>(32, 1));
  plans[0]->run();
}

// The lengths are four times a prime, since such plans hold the most memory.
void destroy_awkward_plans(long count) {
  const double before = heap_bytes();
  double most = 0;
  for (int prime = 100003; count > 0; prime += 2) {
    int divisor = 3;
    while (prime % divisor != 0 && divisor * divisor < prime) divisor += 2;
    if (prime % divisor == 0) continue;
    Batch(4 * prime, 1).run();
    most = std::max(most, heap_bytes() - before);
    --count;
  }
  std::printf("heap growth %g\n", most);
}

// Each round has its own threads, and ends with no plan alive.
void soak(long calls) {
  constexpr unsigned rounds = 10;
  constexpr unsigned threads = 8;
  std::array<double, 3> early{};
  for (unsigned round = 0; round < rounds; ++round) {
    std::array<std::thread, threads> group;
    for (unsigned t = 0; t < threads; ++t) {
      group.at(t) = std::thread(plan_run_and_destroy_at_random, calls / rounds / threads,
                                t + threads * round);
    }
    for (std::thread& thread : group) thread.join();
    if (round == 2) early = {heap_bytes(), resident_bytes(), used_device_bytes()};
  }
  std::printf("heap growth %g\nresident growth %g\ndevice growth %g\n", heap_bytes() - early[0],
              resident_bytes() - early[1], used_device_bytes() - early[2]);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(long)> habits{{"replan", replan},
                                                     {"hoard", hoard},
                                                     {"fork", fork_with_a_live_plan},
                                                     {"exit", exit_amid_transforms},
                                                     {"signals", keep_traps_and_signals},
                                                     {"equal", destroy_equal_plans},
                                                     {"awkward", destroy_awkward_plans},
                                                     {"soak", soak}};
  act_out(habits, argc, argv);
  return 0;
}
