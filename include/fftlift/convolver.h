/* Convolution of real or complex grids with a fixed kernel, on the GPU where that is faster:
 *
 *   out[i] = sum over k of kernel[centre + i - k] * in[k]
 *
 * Sizes and strides are listed slowest first, as in C. One thread at a time may use a convolver.
 * docs/convolver.md is the manual. */
#ifndef FFTLIFT_CONVOLVER_H
#define FFTLIFT_CONVOLVER_H

#include "fftlift/fftlift.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*): this is a C header. */

typedef struct fftlift_convolver fftlift_convolver;

/* Set `size` to the struct's own, and zero the rest: 0 is the default of every optional field. */
typedef struct fftlift_convolver_options {
  size_t size;
  int rank;        /* 1 to 3. */
  int precision;   /* FFTLIFT_DOUBLE or _SINGLE, with _COMPLEX or without, for kernel and grids. */
  int64_t n[3];    /* The grid's sizes. */
  int periodic[3]; /* Not 0: this axis wraps round. Otherwise there are zeros beyond its ends. */
  int inputs;      /* Components of the input and of the output, 1 to 3 each. */
  int outputs;
  int route; /* FFTLIFT_ROUTE_DEFAULT, _CPU or _GPU. */
} fftlift_convolver_options;

enum {
  FFTLIFT_ADD = 1,               /* `apply` adds to the output instead of overwriting it. */
  FFTLIFT_TRANSPOSED_BLOCKS = 2, /* The kernel that is set is [input][output][...]. */
  /* To set a complex kernel: it is its forward transform, as FFTW gives it, and has no centre. The
   * result is that of padding to `shape`, forward, multiply, backward, dividing by its size, and
   * cropping. */
  FFTLIFT_SPECTRUM = 4
};

/* NOLINTEND(modernize-*) */

/* After a failure, `*convolver` is null. */
FFTLIFT_API fftlift_status fftlift_convolver_create(fftlift_convolver** convolver,
                                                    const fftlift_convolver_options* options);

/* Accepts null. */
FFTLIFT_API void fftlift_convolver_destroy(fftlift_convolver* convolver);

/* Copies a dense kernel, [output][input][shape...], from host or GPU memory. `centre` is the index
 * of offset 0; null means shape / 2. May be called again, with any shape. */
FFTLIFT_API fftlift_status fftlift_convolver_set_kernel(fftlift_convolver* convolver,
                                                        const void* kernel, const int64_t* shape,
                                                        const int64_t* centre, unsigned flags);

/* On dense grids, [component][n...], each in host or GPU memory. They may overlap. The result is
 * complete on return. */
FFTLIFT_API fftlift_status fftlift_convolver_apply(fftlift_convolver* convolver, const void* in,
                                                   void* out);

/* The same on parts of larger arrays. Strides count elements and may be negative; null means dense.
 * A grid of several components has their stride first, then those of its axes. */
FFTLIFT_API fftlift_status fftlift_convolver_apply_strided(fftlift_convolver* convolver,
                                                           const void* in,
                                                           const int64_t* in_strides, void* out,
                                                           const int64_t* out_strides,
                                                           unsigned flags);

#ifdef __cplusplus
}
#endif

#endif
