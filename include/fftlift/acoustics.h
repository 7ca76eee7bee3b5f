/* Sound on a 2-D staggered grid, stepped on the GPU. Link with -lfftlift_solvers -lfftlift.
 *
 * Arrays are in host memory, of the chosen precision, with x fastest. Cells are ny rows of nx; the
 * velocity u has nx + 1 in a row, and v has ny + 1 rows. The velocities are half a step behind the
 * pressure. One thread at a time may use a stepper. docs/acoustics.md is the manual. */
#ifndef FFTLIFT_ACOUSTICS_H
#define FFTLIFT_ACOUSTICS_H

#include "fftlift/fftlift.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*): this is a C header. */

typedef struct fftlift_acoustics fftlift_acoustics;

enum { FFTLIFT_EDGE_RIGID = 0, FFTLIFT_EDGE_FREE = 1, FFTLIFT_EDGE_ABSORBING = 2 };

/* Set `size` to the struct's own, and zero the rest: 0 is every optional field's default. */
typedef struct fftlift_acoustics_options {
  size_t size;
  int64_t nx, ny;
  double dx, dy; /* dy defaults to dx. */
  double dt;
  const void *density, *speed; /* Each cell has one of each. All arrays here are copied. */
  int64_t source_count, receiver_count;
  const int64_t *sources, *receivers; /* The cell (i, j) of each, counted from 0. */
  int edges[4];                       /* At the low and the high end of x, and then of y. */
  int precision;                      /* FFTLIFT_DOUBLE or FFTLIFT_SINGLE. */
  int route;                          /* FFTLIFT_ROUTE_DEFAULT, _CPU or _GPU. */
} fftlift_acoustics_options;

/* NOLINTEND(modernize-*) */

/* The largest `dt` that fftlift_acoustics_create takes with the other options. */
FFTLIFT_API fftlift_status fftlift_acoustics_stable_step(const fftlift_acoustics_options* options,
                                                         double* dt);

/* The air is at rest. After a failure, `*stepper` is null. */
FFTLIFT_API fftlift_status fftlift_acoustics_create(fftlift_acoustics** stepper,
                                                    const fftlift_acoustics_options* options);

/* Accepts null. */
FFTLIFT_API void fftlift_acoustics_destroy(fftlift_acoustics* stepper);

/* A null array stands for zeros. The velocity through a rigid edge is taken as 0. */
FFTLIFT_API fftlift_status fftlift_acoustics_set(fftlift_acoustics* stepper, const void* p,
                                                 const void* u, const void* v);

/* Any array may be null. */
FFTLIFT_API fftlift_status fftlift_acoustics_get(fftlift_acoustics* stepper, void* p, void* u,
                                                 void* v);

/* Each step ends by adding a row of `signals` to the pressures at the sources, and then writing
 * those at the receivers to a row of `traces`. Either may be null. */
FFTLIFT_API fftlift_status fftlift_acoustics_advance(fftlift_acoustics* stepper, int64_t steps,
                                                     const void* signals, void* traces);

#ifdef __cplusplus
}
#endif

#endif
