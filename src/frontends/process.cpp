#include "frontends/process.hpp"

#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

#include "base/clock.hpp"
#include "base/cores.hpp"
#include "base/end_of_rank.hpp"
#include "base/error.hpp"
#include "base/guest.hpp"
#include "base/no_call.hpp"
#include "base/shared_object.hpp"
#include "base/threads.hpp"
#include "device/cards.hpp"
#include "device/module.hpp"

namespace fftlift {
namespace {

// CUDA reserves up to 16 GiB, and device memory an eighth, which leaves the program three quarters.
constexpr std::size_t least_address_space_for_cuda = std::size_t{128} << 30;
// CUDA, cuFFT and our rings take about half of this on the host.
constexpr std::size_t least_memory_for_cuda = 1024 * mebibyte;
constexpr int most_exit_handlers = 4096;

// Still 0 if another library's constructor calls in before ours have run.
const double load_time = now();

// CUDA takes itself down in exit handlers, so we must be out of it before they run.
void leave_gpu() {
  if (Process* const process = Process::if_started()) process->engine.close();
}

// The exiting thread's thread_local objects are destroyed ahead of every exit handler.
__attribute__((constructor)) void watch_main_thread() {
  struct Watch {
    ~Watch() { leave_gpu(); }
  };
  if (thread_id() == getpid()) {
    [[maybe_unused]] static thread_local const Watch watch;
  }
}

std::unique_ptr<Device> open_device(DeviceChoice choice) {
  choice.driver_was_loaded = gpu_driver_is_loaded();
  if (!choice.driver_was_loaded && address_space_limit() < least_address_space_for_cuda)
    throw Error("under this ulimit -v, CUDA could take the addresses that the program needs");
  const auto ranks = static_cast<std::size_t>(Process::get().engine.settings().local_ranks);
  if (!choice.driver_was_loaded && available_host_bytes() / ranks < least_memory_for_cuda)
    throw Error("too little memory is left, and CUDA could take what the program needs");
  // For an exit from any other thread. Handlers run from the last to the first.
  choice.may_have_new_exit_handlers = [] {
    static std::atomic<int> left{most_exit_handlers};
    if (left > 0 && left-- > 0) static_cast<void>(std::atexit(leave_gpu));
  };
  exit_with_programs_last_thread();
  auto device = open_device_module(own_folder(), choice);
  choice.may_have_new_exit_handlers();
  return device;
}

int most_threads(const Settings& settings, int cores) {
  if (settings.route == RouteMode::cpu) return 1;
  const auto helpers =
      std::min<std::size_t>(spare_address_bytes() / thread_address_bytes, INT16_MAX);
  const int by_default =
      std::min(settings.programs_threads.value_or(cores), 1 + static_cast<int>(helpers));
  return std::min(cores, settings.threads.value_or(by_default));
}

// It cannot see how our threads keep in step, and would report races on the program's arrays.
bool is_under_thread_sanitizer() {
  const QuietLoader quiet;
  return FFTLIFT_IS_SANITIZED == 0 && dlsym(RTLD_DEFAULT, "__tsan_init") != nullptr;
}

// Later than the program's exit handlers, so that their transforms count too.
__attribute__((destructor)) void report_at_exit() {
  const NoCancellation writing;
  Process* const process = Process::if_started();
  process != nullptr ? process->reporter.write_last() : no_call::say(getpid());
  end_of_rank::announce(getpid(), [] { return own_folder(); });
}

void before_fork() {
  Process::get().engine.before_fork();
  Process::get().registry.before_fork();
}

template <bool InChild>
void after_fork() {
  Process& process = Process::get();
  if (InChild) process.reporter.after_fork_in_child();
  process.registry.after_fork();
  process.engine.after_fork(InChild);
}

}  // namespace

Process::Process(const Settings& settings, int cores)
    : engine(settings, open_device, gpu_thresholds(cores), load_time > 0 ? load_time : now(),
             {most_threads(settings, cores), Account::usual_share,
              // Verifying makes page faults of its own.
              settings.heap && settings.route != RouteMode::cpu && !settings.verify,
              settings.route != RouteMode::cpu},
             {[] { return visible_cards(getenv); },
              [this] { return launcher_process(engine.settings()); }, Board::usual_key()}) {}

Process& Process::start() {
  const Uninterrupted starting;
  static Process* const process = [] {
    Settings settings = read_settings();
    if (is_under_thread_sanitizer()) settings.threads = 1;
    instance = new Process(settings, usable_cores(settings.local_ranks));
    no_call::cancel();
    pthread_atfork(before_fork, after_fork<false>, after_fork<true>);
    return instance.load();
  }();
  return *process;
}

}  // namespace fftlift
