/* An ordinary FFTW program in C. Its argument picks what it does, and it exits with 0 if right. */
#include <fftw3.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* An impulse at index 1 has a spectrum that turns once round the unit circle. */
#define DEFINE_CHECK(name, X, tolerance)                                             \
  static int name(int n) {                                                           \
    X(complex)* const data = X(alloc_complex)((size_t)n);                            \
    const X(plan) plan = X(plan_dft_1d)(n, data, data, FFTW_FORWARD, FFTW_ESTIMATE); \
    memset(data, 0, (size_t)n * sizeof *data);                                       \
    data[1][0] = 1;                                                                  \
    X(execute)(plan);                                                                \
    const int right = fabs((double)data[n / 4][1] + 1) < (tolerance);                \
    X(destroy_plan)(plan);                                                           \
    X(free)(data);                                                                   \
    return right;                                                                    \
  }
DEFINE_CHECK(right_in_double, FFTW_MANGLE_DOUBLE, 1e-14)
DEFINE_CHECK(right_in_single, FFTW_MANGLE_FLOAT, 1e-5)

static void transform_at_exit(void) {
  if (!right_in_double(64)) _exit(1);
}

static int right_in_a_child(void) {
  const pid_t child = fork();
  if (child == 0) exit(right_in_double(64) && right_in_double(128) ? 0 : 1);
  int status = 1;
  return waitpid(child, &status, 0) == child && status == 0;
}

static double seconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Prints every bit of a sum over a measured transform. */
static void print_checksum(int n) {
  fftw_complex* const data = fftw_alloc_complex((size_t)n);
  fftw_plan plan = fftw_plan_dft_1d(n, data, data, FFTW_FORWARD, FFTW_MEASURE);
  unsigned long sum = 0;
  for (int call = 0; call < 8; ++call) {
    for (int i = 0; i < n; ++i) data[i][0] = data[i][1] = sin(i);
    fftw_execute(plan);
    for (size_t i = 0; i < (size_t)n * sizeof *data; ++i)
      sum = 31 * sum + ((unsigned char*)data)[i];
  }
  printf("%lx\n", sum);
}

int main(int argc, char** argv) {
  const char* const mode = argc > 1 ? argv[1] : "";
  int right = 1;
  if (strcmp(mode, "threads") == 0) {
    right = fftw_init_threads() && fftwf_init_threads();
    fftw_plan_with_nthreads(2);
    fftwf_plan_with_nthreads(2);
  }
  if (strcmp(mode, "at-exit") == 0) atexit(transform_at_exit);

  right = right && right_in_double(64) && right_in_single(64) && right_in_double(1 << 17);

  if (strcmp(mode, "threads") == 0) fftw_cleanup_threads();
  if (strcmp(mode, "fork") == 0) right = right && right_in_a_child() && right_in_double(64);
  if (strcmp(mode, "busy") == 0) {
    for (const double end = seconds() + atof(argv[2]); right && seconds() < end;)
      right = right_in_double(1 << 17);
  }
  if (strcmp(mode, "tiny") == 0) {
    for (int call = 0; call < 500000; ++call) right = right && right_in_double(16);
    right = right && system(
                         "! grep -E 'libcuda|fftlift_cuda' /proc/$PPID/maps && test $(ls "
                         "/proc/$PPID/task | wc -l) = 1") == 0;
  }
  if (strcmp(mode, "checksum") == 0) {
    fftw_set_timelimit(0.2);
    print_checksum(2520);
    print_checksum(1 << 17);
  }
  if (strcmp(mode, "after-cleanup") == 0) {
    fftw_plan plan = fftw_plan_dft_1d(1024, NULL, NULL, FFTW_FORWARD, FFTW_ESTIMATE);
    fftw_cleanup();
    fftw_destroy_plan(plan);
    right = right && right_in_double(1024);
  }
  printf("%.6s\n", fftw_version);
  return right ? 0 : 1;
}
