/* What a program loses when the machine is suddenly full. Usage: crowded OTHERS TRIALS.
   In each trial a new process does transforms of about 10 ms, and so many other processes wake
   during one of them. In the next they wake just before it exits. Run it alone and under fftlift.
 */
#include <fftw3.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { side = 1024, calm_calls = 12, crowded_calls = 6 };

struct Shared {
  volatile int is_ready;
  volatile double slowest_call;
  volatile double exit_time;
};

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void transform(struct Shared* shared, int calls_once_ready) {
  fftw_complex* array = fftw_alloc_complex(side * side);
  fftw_plan plan = fftw_plan_dft_2d(side, side, array, array, FFTW_FORWARD, FFTW_ESTIMATE);
  memset(array, 0, side * side * sizeof *array);
  for (int call = 0; call < calm_calls; ++call) fftw_execute(plan);
  shared->is_ready = 1;
  for (int call = 0; call < calls_once_ready; ++call) {
    const double start = now();
    fftw_execute(plan);
    const double seconds = now() - start;
    if (seconds > shared->slowest_call) shared->slowest_call = seconds;
  }
  shared->exit_time = now();
  exit(0);
}

static void signal_all(const pid_t* others, int count, int signal) {
  for (int i = 0; i < count; ++i) kill(others[i], signal);
}

int main(int argc, char** argv) {
  const int count = argc == 3 ? atoi(argv[1]) : 0;
  if (count < 1) return 2;
  struct Shared* shared =
      mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pid_t* others = calloc((size_t)count, sizeof *others);
  for (int i = 0; i < count; ++i) {
    if ((others[i] = fork()) < 0) return 1;
    if (others[i] > 0) continue;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;;) continue;
  }

  double slowest_exit = 0;
  for (int trial = 0; trial < 2 * atoi(argv[2]); ++trial) {
    signal_all(others, count, SIGSTOP);
    usleep(20000);
    shared->is_ready = 0;
    if (fork() == 0) transform(shared, trial % 2 == 0 ? crowded_calls : 1);
    while (!shared->is_ready) usleep(500);
    usleep((useconds_t)(rand() % 1500));
    signal_all(others, count, SIGCONT);
    wait(NULL);
    const double seconds = now() - shared->exit_time;
    if (seconds > slowest_exit) slowest_exit = seconds;
  }
  printf("slowest call %.1f ms, slowest exit %.1f ms\n", 1e3 * shared->slowest_call,
         1e3 * slowest_exit);
  return 0;
}
