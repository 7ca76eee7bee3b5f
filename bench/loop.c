/* A program that is about nine tenths FFT, as an engineer might write it: one thread,
   FFTW_ESTIMATE. Usage: loop ROWS COLUMNS STEPS [new]. With `new` it allocates its arrays for each
   step. */
#include <fftw3.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  const int rows = atoi(argv[1]);
  const int columns = atoi(argv[2]);
  const int steps = atoi(argv[3]);
  const size_t points = (size_t)rows * (size_t)columns;
  const size_t modes = (size_t)rows * (size_t)(columns / 2 + 1);
  double* field = fftw_alloc_real(points);
  fftw_complex* spectrum = fftw_alloc_complex(modes);
  fftw_plan forward = fftw_plan_dft_r2c_2d(rows, columns, field, spectrum, FFTW_ESTIMATE);
  fftw_plan backward = fftw_plan_dft_c2r_2d(rows, columns, spectrum, field, FFTW_ESTIMATE);
  for (size_t i = 0; i < points; ++i) field[i] = (double)(i % 17);

  for (int step = 0; step < steps; ++step) {
    fftw_execute_dft_r2c(forward, field, spectrum);
    if (argc > 4) {
      fftw_free(field);
      field = fftw_alloc_real(points);
    }
    for (size_t i = 0; i < modes; ++i) {
      spectrum[i][0] /= (double)points;
      spectrum[i][1] /= -(double)points;
    }
    fftw_execute_dft_c2r(backward, spectrum, field);
    if (argc > 4) {
      fftw_free(spectrum);
      spectrum = fftw_alloc_complex(modes);
    }
  }
  printf("%.6f\n", field[points / 3]);
  return 0;
}
