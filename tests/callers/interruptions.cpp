// An FFTW program that takes away what a guest might lean on: descriptors, threads, stack,
// addresses and pages. It exits with 0 if all was as it would be on FFTW.
#include <dlfcn.h>
#include <fcntl.h>
#include <fftw3.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <array>
#include <atomic>
#include <chrono>
#include <complex>
#include <csetjmp>
#include <csignal>
#include <functional>
#include <mutex>
#include <random>
#include <thread>
#include <vector>

#include "caller.hpp"

namespace {

using Value = std::complex<double>;

constexpr int length = 256;
constexpr int calls_until_pinned = 12;
constexpr std::size_t page = 4096;

std::atomic<long> checked_calls{0};
std::mutex planner;

void* map_pages(void* at, std::size_t bytes, int access = PROT_READ | PROT_WRITE) {
  void* const first =
      mmap(at, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS | (at != nullptr ? MAP_FIXED : 0), -1, 0);
  require(first != MAP_FAILED, "mmap");
  return first;
}

// A batch on arrays of its own. Every value changes on each call, and every result is checked.
struct Rows {
  explicit Rows(int rows = 2048, bool in_place = false)
      : count(static_cast<std::size_t>(rows) * length),
        in(static_cast<Value*>(map_pages(nullptr, bytes()))),
        out(in_place ? in : static_cast<Value*>(map_pages(nullptr, bytes()))) {
    const std::lock_guard lock(planner);
    plan = fftw_plan_many_dft(1, &length, rows, of(in), nullptr, 1, length, of(out), nullptr, 1,
                              length, FFTW_FORWARD, FFTW_ESTIMATE);
  }
  ~Rows() {
    munmap(in, bytes());
    if (out != in) munmap(out, bytes());
    const std::lock_guard lock(planner);
    fftw_destroy_plan(plan);
  }
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;

  static fftw_complex* of(Value* values) { return reinterpret_cast<fftw_complex*>(values); }
  std::size_t bytes() const { return count * sizeof(Value); }

  // Each row is a constant plus an impulse of the same height.
  void fill() {
    ++height;
    std::fill_n(in, count, height);
    for (std::size_t i = 0; i < count; i += length) in[i] = 2 * height;
  }
  void execute() const { fftw_execute_dft(plan, of(in), of(out)); }
  void check() const {
    for (std::size_t i = 0; i < count; ++i) {
      const double wanted = i % length == 0 ? (length + 1) * height : height;
      require(std::norm(out[i] - wanted) < 1e-20 * height * height, "a spectrum");
    }
    ++checked_calls;
  }
  void run(int calls = 1) {
    for (int call = 0; call < calls; ++call) fill(), execute(), check();
  }

  const std::size_t count;
  Value* in;
  Value* out;
  fftw_plan plan = nullptr;
  double height = 0;
};

void in_a_thread(std::size_t stack_bytes, std::function<void()> body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_t thread{};
  const auto run = [](void* given) -> void* {
    (*static_cast<std::function<void()>*>(given))();
    return nullptr;
  };
  require(pthread_create(&thread, &attributes, run, &body) == 0, "a thread");
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

// The files stay in the folder, and must still be empty when the process is gone.
void reuse_descriptors(long how) {
  const long as_pipes = how == 1 ? 1 : 0;
  auto freed = std::make_unique<Rows>();
  Rows kept;
  freed->run(calls_until_pinned);
  kept.run(calls_until_pinned);
  for (int number = 3; number < 1024; ++number) close(number);
  std::vector<std::pair<int, ino_t>> opened;
  for (int i = 0; i < 64; ++i) {
    std::array<int, 2> ends{};
    if (as_pipes != 0) {
      require(pipe2(ends.data(), O_NONBLOCK) == 0 && write(ends[1], "x", 1) == 1, "a pipe");
    } else {
      ends[0] = open(("file" + std::to_string(i)).c_str(), O_CREAT | O_RDWR, 0600);
    }
    struct stat file {};
    require(fstat(ends[0], &file) == 0, "a file");
    opened.emplace_back(ends[0], file.st_ino);
  }
  if (how == 2) std::exit(0);
  freed.reset();
  const std::clock_t before = std::clock();
  usleep(500000);
  std::printf("busy seconds %g\n", static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC);
  kept.run(2);
  for (const auto& [number, inode] : opened) {
    struct stat file {};
    require(fstat(number, &file) == 0 && file.st_ino == inode, "a descriptor of the program's");
    std::array<char, 16> held{};
    require(read(number, held.data(), held.size()) == as_pipes, "what a descriptor holds");
  }
}

void end_main_first(long then_be_terminated) {
  Rows().run(calls_until_pinned);
  std::thread([then_be_terminated] {
    usleep(300000);
    Rows().run(2);
    std::printf("the last thread\n");
    if (then_be_terminated != 0) kill(getpid(), SIGTERM), pause();
  }).detach();
  pthread_exit(nullptr);
}

thread_local sigjmp_buf* way_out = nullptr;

// NOLINTBEGIN(cert-err52-cpp): this is the habit.
void jump_out_of(const Rows& rows, long nanoseconds) {
  std::signal(SIGALRM, [](int) {
    if (way_out != nullptr) siglongjmp(*way_out, 1);
  });
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGALRM;
  event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));
  timer_t timer{};
  require(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0, "a timer");
  sigjmp_buf here;
  if (sigsetjmp(here, 1) == 0) {
    way_out = &here;
    const itimerspec once{{}, {0, nanoseconds}};
    timer_settime(timer, 0, &once, nullptr);
    for (;;) rows.execute();
  }
  way_out = nullptr;
  timer_delete(timer);
}
// NOLINTEND(cert-err52-cpp)

// The first jump comes during the first call.
void jump_out_of_calls(long rows_in_batch) {
  Rows rows(static_cast<int>(rows_in_batch));
  for (long jump = 0; jump < 30; ++jump) {
    jump_out_of(rows, 300000 + 77777 * jump);
    rows.run();
  }
  in_a_thread(1 << 20, [&] { rows.run(); });
}

void run_while_cancelled(Rows* rows) {
  bool went_on = false;
  in_a_thread(1 << 20, [&] {
    pthread_cancel(pthread_self());
    rows != nullptr ? rows->run() : Rows().run(calls_until_pinned);
    went_on = true;
    pthread_testcancel();
    require(false, "a cancellation that was lost");
  });
  require(went_on, "a cancellation inside a call");
}

void cancel_before_first_call(long /*unused*/) {
  run_while_cancelled(nullptr);
  Rows().run(2);
}

void exit_from_a_handler(long /*unused*/) {
  static const auto* const rows = [] {
    auto* const made = new Rows;
    made->run(calls_until_pinned);
    return made;
  }();
  std::signal(SIGALRM, [](int) { std::exit(7); });  // NOLINT(*-signal-handler, cert-*)
  ualarm(20000, 0);
  for (;;) rows->execute();
}

void use_a_small_stack(long /*unused*/) {
  in_a_thread(32 << 10, [] { Rows().run(calls_until_pinned); });
}

void take_three_quarters_of_the_limit(long /*unused*/) {
  Rows rows;
  rows.run(calls_until_pinned);
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  map_pages(nullptr, limit.rlim_cur / 4 * 3, PROT_NONE);
  rows.run();
}

// As Python's modules do. The array must be free for the program to pin, and to copy.
void start_cuda_late(long /*unused*/) {
  Rows rows;
  rows.run(calls_until_pinned);
  void* const runtime = dlopen("libcudart.so", RTLD_NOW);
  require(runtime != nullptr, "libcudart.so");
  const auto call = [&](const char* name, auto... arguments) {
    const auto function = reinterpret_cast<int (*)(decltype(arguments)...)>(dlsym(runtime, name));
    require(function(arguments...) == 0, name);
  };
  usleep(200000);
  call("cudaHostRegister", rows.in, rows.bytes(), 0U);
  rows.run(calls_until_pinned);
  call("cudaHostUnregister", rows.in);
}

// One of the ways in which a program changes an array's pages, or leaves a call.
void disturb(Rows& rows, std::mt19937& random, bool unheard) {
  Value*& array = random() % 2 == 0 ? rows.in : rows.out;
  void* const some_page = reinterpret_cast<char*>(array) + random() % (rows.bytes() / page) * page;
  constexpr int guard_install = 102;
  constexpr int guard_remove = 103;
  if (unheard && madvise(some_page, page, guard_install) == 0)
    madvise(some_page, page, guard_remove);
  switch (random() % 8) {
    case 0:
      map_pages(array, rows.bytes());
      break;
    case 1:
      map_pages(some_page, page);
      break;
    case 2:
      madvise(some_page, page, MADV_DONTNEED);
      break;
    case 3:
      require(mremap(map_pages(nullptr, rows.bytes()), rows.bytes(), rows.bytes(),
                     MREMAP_MAYMOVE | MREMAP_FIXED, array) == array,
              "mremap");
      break;
    case 4:
      jump_out_of(rows, 1000 + static_cast<long>(random() % 1000000));
      break;
    case 5:
      run_while_cancelled(&rows);
      break;
    case 6:
      in_a_thread(32 << 10, [&] { rows.run(), pthread_exit(nullptr); });
      break;
    default:
      // A fork drops all pins, so it is rare.
      if (const pid_t child = random() % 64 == 0 ? fork() : -1; child >= 0) {
        if (child == 0) rows.run(), _exit(0);
        int status = 1;
        require(waitpid(child, &status, 0) == child && status == 0, "the child");
      }
  }
}

// Unheard changes end all pinning, and closed descriptors the GPU, so they come last.
void mix_at_random(long seconds) {
  const auto start = std::chrono::steady_clock::now();
  const auto share_gone = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
           static_cast<double>(seconds);
  };
  const auto work = [&](unsigned seed) {
    for (std::mt19937 random(seed); share_gone() < 1;) {
      Rows rows(8 << random() % 8, random() % 2 == 0);
      for (auto rounds = 1 + random() % 4; rounds > 0; --rounds) {
        rows.run(static_cast<int>(random() % 30));
        disturb(rows, random, share_gone() > 0.95);
        rows.run();
      }
    }
  };
  Rows().run();
  std::array<std::thread, 6> threads;
  for (unsigned t = 0; t < threads.size(); ++t) threads.at(t) = std::thread(work, t);
  for (std::thread& thread : threads) thread.join();
  reuse_descriptors(1);
  std::printf("checked calls %ld\n", checked_calls.load());
}

}  // namespace

int main(int argc, char** argv) {
  act_out({{"descriptors", reuse_descriptors},
           {"main-ends", end_main_first},
           {"jump", jump_out_of_calls},
           {"cancel", cancel_before_first_call},
           {"handler", exit_from_a_handler},
           {"stack", use_a_small_stack},
           {"addresses", take_three_quarters_of_the_limit},
           {"late-cuda", start_cuda_late},
           {"mix", mix_at_random}},
          argc, argv);
  return 0;
}
