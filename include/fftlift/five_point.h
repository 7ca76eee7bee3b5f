/* Symmetric positive definite five-point systems, solved on the GPU from start to end. Link with
 * -lfftlift_solvers -lfftlift.
 *
 * Arrays are ny rows of nx numbers of the chosen precision, in host memory. One thread at a time
 * may use a solver. docs/five-point.md is the manual. */
#ifndef FFTLIFT_FIVE_POINT_H
#define FFTLIFT_FIVE_POINT_H

#include "fftlift/fftlift.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*): this is a C header. */

typedef struct fftlift_five_point fftlift_five_point;

/* Conjugate gradients with the repeated red-black or the diagonal preconditioner, or plain sweeps.
 */
enum { FFTLIFT_METHOD_RRB = 0, FFTLIFT_METHOD_DIAGONAL = 1, FFTLIFT_METHOD_JACOBI = 2 };

/* In each struct, set `size` to its own, and zero the rest: 0 is every optional field's default. */
typedef struct fftlift_five_point_options {
  size_t size;
  int64_t nx, ny;
  /* The diagonal, and the couplings of (i, j) to (i + 1, j) and to (i, j + 1). Those that leave the
   * grid or touch an inactive point are not read. They are copied. */
  const void *centre, *east, *north;
  const uint8_t* active; /* 0 for an inactive point. Null if there is none. */
  int precision;         /* FFTLIFT_DOUBLE or FFTLIFT_SINGLE. */
  int method;
  int route; /* FFTLIFT_ROUTE_DEFAULT, _CPU or _GPU. */
  int reserved;
} fftlift_five_point_options;

typedef struct fftlift_five_point_result {
  size_t size;
  /* In the norm of the preconditioner's inverse, relative to the right-hand side. If the last check
   * fails, the relative error that it found. */
  double residual;
  int iterations;
  int on_gpu;
} fftlift_five_point_result;

typedef struct fftlift_five_point_control {
  size_t size;
  double tolerance;     /* The residual must fall to this, by default 1e-6. */
  int64_t iterations;   /* This limit defaults to 1000 for RRB, and to 100,000 for the others. */
  int warm_start;       /* Not 0: start from what `x` holds. */
  int fixed_iterations; /* Not 0: do that many, whatever the residual. */
  /* Called after each iteration, or 100 Jacobi sweeps. Any result but 0 cancels the solve. */
  int (*progress)(const fftlift_five_point_result* so_far, void* data);
  void* progress_data;
} fftlift_five_point_control;

/* NOLINTEND(modernize-*) */

/* Factors the matrix. After a failure, `*solver` is null. */
FFTLIFT_API fftlift_status fftlift_five_point_create(fftlift_five_point** solver,
                                                     const fftlift_five_point_options* options);

/* Accepts null. */
FFTLIFT_API void fftlift_five_point_destroy(fftlift_five_point* solver);

/* `control` and `result` may be null. At inactive points `b` is not read, and `x` becomes 0. With
 * FFTLIFT_NOT_CONVERGED and FFTLIFT_CANCELLED `x` holds the last iterate, from which a warm start
 * can go on. */
FFTLIFT_API fftlift_status fftlift_five_point_solve(fftlift_five_point* solver, const void* b,
                                                    void* x,
                                                    const fftlift_five_point_control* control,
                                                    fftlift_five_point_result* result);

#ifdef __cplusplus
}
#endif

#endif
