#include "base/threads.hpp"

#include <link.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <cstdlib>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "base/address_range.hpp"
#include "base/affinity.hpp"
#include "base/guest.hpp"
#include "base/text_file.hpp"

namespace fftlift {
namespace {

constexpr std::size_t own_stack_bytes = 4 * mebibyte;
constexpr std::size_t least_callers_stack_bytes = 384 * kibibyte;
constexpr useconds_t microseconds_between_looks = 200000;

std::atomic<bool> has_started_cuda{false};

// glibc takes these out of each stack, and Fortran's threadprivate arrays can be large.
std::size_t thread_local_bytes() {
  std::size_t bytes = 0;
  const auto add = [](dl_phdr_info* info, std::size_t /*size*/, void* sum) {
    for (int i = 0; i < info->dlpi_phnum; ++i) {
      if (info->dlpi_phdr[i].p_type == PT_TLS)
        *static_cast<std::size_t*>(sum) += info->dlpi_phdr[i].p_memsz;
    }
    return 0;
  };
  dl_iterate_phdr(add, &bytes);
  return bytes;
}

AddressRange stack_of_this_thread() {
  const std::uintptr_t here = AddressRange::of(__builtin_frame_address(0), 0).begin;
  // For the first thread glibc would read all of /proc/self/maps.
  if (rlimit limit{}; thread_id() == getpid() && getrlimit(RLIMIT_STACK, &limit) == 0) {
    const std::uintptr_t top = getauxval(AT_EXECFN);
    const AddressRange stack{top - std::min<std::uintptr_t>(limit.rlim_cur, top / 16), top};
    if (stack.covers({here, here})) return stack;
  }
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* lowest = nullptr;
  std::size_t bytes = 0;
  pthread_attr_getstack(&attributes, &lowest, &bytes);
  pthread_attr_destroy(&attributes);
  return AddressRange::of(lowest, bytes);
}

// A coroutine's or a signal handler's stack is of unknown size.
bool stack_is_deep() {
  static thread_local const AddressRange stack = stack_of_this_thread();
  const AddressRange here = AddressRange::of(__builtin_frame_address(0), 0);
  return stack.covers(here) && here.begin - stack.begin >= least_callers_stack_bytes;
}

// CUDA names its threads "cuda-EvtHandlr", or "cuda" and eleven hexadecimal digits.
bool is_not_the_programs(const std::string& id) {
  const std::string name = line_after("/proc/self/task/" + id + "/comm");
  const bool is_cudas = name == "cuda-EvtHandlr" ||
                        (name.size() == 15 && name.rfind("cuda", 0) == 0 &&
                         name.find_first_not_of("0123456789abcdef", 4) == std::string::npos);
  return (is_cudas && has_started_cuda) || is_our_thread(id);
}

bool program_has_ended() {
  // The link is gone with the first thread. Until then, no descriptor is opened.
  if (std::array<char, 1> path{}; readlink("/proc/self/exe", path.data(), path.size()) >= 0)
    return false;
  if (line_after("/proc/self/status", "State:\t").rfind('Z', 0) != 0) return false;
  const std::vector<std::string> ids = later_threads();
  // A listing can miss a thread while others come and go.
  return std::all_of(ids.begin(), ids.end(), is_not_the_programs) &&
         line_after("/proc/self/status", "Threads:\t") == std::to_string(ids.size() + 1);
}

}  // namespace

QuietThread::QuietThread(const char* name, std::function<void()> body) {
  struct Task {
    const char* name;
    std::function<void()> body;
  };
  const auto run = [](void* given) -> void* {
    const std::unique_ptr<Task> task(static_cast<Task*>(given));
    pthread_setname_np(pthread_self(), task->name);
    task->body();
    return nullptr;
  };
  const Uninterrupted inherited_mask;
  const CallerStateGuard inherited_mode;
  static const std::size_t stack_bytes = own_stack_bytes + thread_local_bytes();
  auto task = std::make_unique<Task>(Task{name, std::move(body)});
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  if (const auto cores = process_affinity())
    pthread_attr_setaffinity_np(&attributes, sizeof *cores, &*cores);
  const int error = pthread_create(&handle_, &attributes, run, task.get());
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), name);
  static_cast<void>(task.release());
  // On a busy machine it may not run for a while, and follow_affinity finds it by its name.
  pthread_setname_np(handle_, name);
}

QuietThread::~QuietThread() {
  const NoCancellation joining;
  if (!detached_) pthread_join(handle_, nullptr);
}

void QuietThread::detach() {
  pthread_detach(handle_);
  detached_ = true;
}

bool run_shielded(Span span, FunctionRef<void()> work) {
  const Uninterrupted shield(span);
  if (stack_is_deep()) return work(), true;
  std::exception_ptr failure;
  try {
    const QuietThread deep("fftlift-call", [&] {
      try {
        work();
      } catch (...) {
        failure = std::current_exception();
      }
    });
  } catch (const std::system_error&) {
    return false;
  }
  if (failure) std::rethrow_exception(failure);
  return true;
}

int follow_affinity() {
  static std::atomic<std::size_t> followed{0};
  static std::atomic<int> of_process{1};
  const auto first = affinity_of(getpid());
  if (!first) return INT_MAX;
  const std::size_t hash =
      std::hash<std::string_view>()({reinterpret_cast<const char*>(&*first), sizeof *first});
  if (followed != hash) {
    const Uninterrupted with_files_open;
    const CallerStateGuard guard;
    const cpu_set_t cores = process_affinity().value_or(*first);
    of_process = CPU_COUNT(&cores);
    followed = hash;
    for (const std::string& id : later_threads()) {
      if (is_not_the_programs(id)) sched_setaffinity(std::stoi(id), sizeof cores, &cores);
    }
  }
  return std::min<int>(of_process, openmp_binds_threads() ? INT_MAX : cores_of_this_thread());
}

void exit_with_programs_last_thread() {
  has_started_cuda = true;
  QuietThread("fftlift-end", [] {
    for (int looks = 0; looks < 2; looks = program_has_ended() ? looks + 1 : 0) {
      usleep(looks == 0 ? microseconds_between_looks : microseconds_between_looks / 10);
      follow_affinity();
    }
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
    std::exit(EXIT_SUCCESS);
  }).detach();
}

}  // namespace fftlift
