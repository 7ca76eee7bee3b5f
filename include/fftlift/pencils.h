/* 3-D transforms on a grid of p by q MPI ranks. Link with -lfftlift_mpi -lfftlift.
 *
 * Sizes and indices are given x first, and x is fastest in memory. All ranks of the communicator
 * make each call but fftlift_pencils_layout_of together, and get the same status and message.
 * docs/mpi.md is the manual. */
#ifndef FFTLIFT_PENCILS_H
#define FFTLIFT_PENCILS_H

#include <mpi.h>

#include "fftlift/fftlift.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*): this is a C header. */

typedef struct fftlift_pencils fftlift_pencils;

/* In each struct, set `size` to its own, and zero the rest: 0 is every optional field's default. */
typedef struct fftlift_pencils_options {
  size_t size;
  int64_t n[3];
  int p, q;       /* The ranks along y and along z. One or both may be left to fftlift. */
  int precision;  /* FFTLIFT_DOUBLE or FFTLIFT_SINGLE. */
  int real;       /* Not 0: the field is real, and the spectrum has n[0] / 2 + 1 points along x. */
  int transposed; /* Not 0: the spectrum stays whole along z, which saves half of the exchanges. */
  int measure;    /* Not 0: plan as with FFTW_MEASURE instead of FFTW_ESTIMATE. */
} fftlift_pencils_options;

/* This rank's boxes. Starts count from 0. Arrays are dense, and may be empty. */
typedef struct fftlift_pencils_layout {
  size_t size;
  int64_t field_start[3], field_count[3];
  int64_t spectrum_start[3], spectrum_count[3];
  int p, q;
} fftlift_pencils_layout;

/* NOLINTEND(modernize-*) */

/* After a failure, `*pencils` is null. */
FFTLIFT_API fftlift_status fftlift_pencils_create(fftlift_pencils** pencils,
                                                  const fftlift_pencils_options* options,
                                                  MPI_Comm comm);
/* The same for a Fortran communicator. */
FFTLIFT_API fftlift_status fftlift_pencils_create_f(fftlift_pencils** pencils,
                                                    const fftlift_pencils_options* options,
                                                    MPI_Fint comm);

/* Accepts null. */
FFTLIFT_API void fftlift_pencils_destroy(fftlift_pencils* pencils);

FFTLIFT_API fftlift_status fftlift_pencils_layout_of(const fftlift_pencils* pencils,
                                                     fftlift_pencils_layout* layout);

/* Unscaled, with FFTW's signs. The input is not changed unless it is the output too, which a
 * complex transform allows if that array is large enough for both boxes. */
FFTLIFT_API fftlift_status fftlift_pencils_forward(fftlift_pencils* pencils, const void* field,
                                                   void* spectrum);
FFTLIFT_API fftlift_status fftlift_pencils_backward(fftlift_pencils* pencils, const void* spectrum,
                                                    void* field);

/* For the Fortran module, which checks shapes. A complaint fails the call on all ranks. */
FFTLIFT_API fftlift_status fftlift_pencils_private_run(fftlift_pencils* pencils, int sign,
                                                       const void* in, void* out,
                                                       const char* complaint);

#ifdef __cplusplus
}
#endif

#endif
