/* One rank of a job for node.py. Usage: node_loop NX NY NZ STEPS EXTRA [unrelated].
   A step transforms a complex grid there and back with FFTW_ESTIMATE, scales it, does EXTRA
   multiplications, and meets the other ranks. An unrelated job makes no MPI call. It prints the
   seconds in transforms, in scaling and in the multiplications, and one value of the grid. */
#include <fftw3.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* The time since the last call. */
static double lap(void) {
  static double last = 0;
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  const double now = (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
  const double seconds = now - last;
  last = now;
  return seconds;
}

int main(int argc, char** argv) {
  if (argc < 6) return 2;
  const int n[3] = {atoi(argv[1]), atoi(argv[2]), atoi(argv[3])};
  const long steps = atol(argv[4]);
  const long extra = atol(argv[5]);
  const int has_mpi = argc == 6;
  int rank = 0;
  if (has_mpi) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  }
  const size_t points = (size_t)n[0] * (size_t)n[1] * (size_t)n[2];
  fftw_complex* grid = fftw_alloc_complex(points);
  double* numbers = grid[0];
  fftw_plan forward = fftw_plan_dft(3, n, grid, grid, FFTW_FORWARD, FFTW_ESTIMATE);
  fftw_plan backward = fftw_plan_dft(3, n, grid, grid, FFTW_BACKWARD, FFTW_ESTIMATE);
  for (size_t i = 0; i < 2 * points; ++i) numbers[i] = (double)(1 + i % 17);

  double seconds[3] = {0, 0, 0};
  double chain = 0.5;
  for (long step = 0; step < steps; ++step) {
    lap();
    fftw_execute(forward);
    fftw_execute(backward);
    seconds[0] += lap();
    const double scale = 1 / (double)points;
    for (size_t i = 0; i < 2 * points; ++i) numbers[i] *= scale;
    seconds[1] += lap();
    for (long i = 0; i < extra; ++i) chain = 3.9 * chain * (1 - chain);
    seconds[2] += lap();
    if (has_mpi) MPI_Barrier(MPI_COMM_WORLD);
  }
  if (rank == 0 && chain > 0)
    printf("%g %g %g %.6f\n", seconds[0], seconds[1], seconds[2], numbers[points / 3]);
  if (has_mpi) MPI_Finalize();
  return 0;
}
