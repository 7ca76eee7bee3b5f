/* Normal contact between two elastic bodies, solved on the GPU from start to end. Link with
 * -lfftlift_solvers -lfftlift.
 *
 * Given the gap h, it finds pressures p >= 0 with e = h - approach + A*p >= 0 and p e = 0. Grids
 * are my rows of mx doubles in host memory, in any consistent units. One thread at a time may use a
 * solver. docs/contact.md is the manual. */
#ifndef FFTLIFT_CONTACT_H
#define FFTLIFT_CONTACT_H

#include "fftlift/fftlift.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*): this is a C header. */

typedef struct fftlift_contact fftlift_contact;

/* In each struct, set `size` to its own, and zero the rest: 0 is every optional field's default. */
typedef struct fftlift_contact_options {
  size_t size;
  int64_t mx, my; /* Elements. */
  double dx, dy;  /* The sides of one; dy defaults to dx. */
  /* Of the two bodies. With a second modulus of 0, both are like the first. */
  double shear_modulus[2];
  double poisson_ratio[2];
  /* Instead of materials: the displacement for unit pressure on one element, at each offset from
   * it. It has 2 my - 1 rows of 2 mx - 1 with offset 0 in the middle, or for a periodic surface is
   * a grid with offset 0 first. It must be symmetric about offset 0 and positive definite. It is
   * copied. */
  const double* kernel;
  int periodic; /* Not 0: the grid is one period in x and in y. */
  int route;    /* FFTLIFT_ROUTE_DEFAULT, _CPU or _GPU. */
} fftlift_contact_options;

typedef struct fftlift_contact_result {
  size_t size;
  double approach;
  double force;
  double residual;  /* The last update of the pressures, relative to them, in the L2 norm. */
  int64_t elements; /* With a pressure above 0. */
  int iterations;
  int on_gpu;
} fftlift_contact_result;

enum { FFTLIFT_GIVEN_APPROACH = 1, FFTLIFT_GIVEN_FORCE = 2 };

typedef struct fftlift_contact_load {
  size_t size;
  double value;       /* The approach or the force, */
  int given;          /* as FFTLIFT_GIVEN_APPROACH or FFTLIFT_GIVEN_FORCE says. */
  int warm_start;     /* Not 0: start from what `pressure` holds. */
  double tolerance;   /* For the residual; 1e-7. */
  int64_t iterations; /* The most; 1000. */
  /* Called after each iteration. Any result but 0 cancels the solve. */
  int (*progress)(const fftlift_contact_result* so_far, void* data);
  void* progress_data;
} fftlift_contact_load;

/* NOLINTEND(modernize-*) */

/* After a failure, `*solver` is null. */
FFTLIFT_API fftlift_status fftlift_contact_create(fftlift_contact** solver,
                                                  const fftlift_contact_options* options);

/* Accepts null. */
FFTLIFT_API void fftlift_contact_destroy(fftlift_contact* solver);

/* `displacement`, which is A*p, and `result` may be null. With FFTLIFT_NOT_CONVERGED and
 * FFTLIFT_CANCELLED the outputs hold the last iterate, from which a warm start can go on. */
FFTLIFT_API fftlift_status fftlift_contact_solve(fftlift_contact* solver, const double* gap,
                                                 const fftlift_contact_load* load, double* pressure,
                                                 double* displacement,
                                                 fftlift_contact_result* result);

#ifdef __cplusplus
}
#endif

#endif
