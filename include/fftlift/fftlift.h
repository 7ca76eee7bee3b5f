/* fftlift's own functions. A program that only wants its FFTW calls sped up needs none of them. */
#ifndef FFTLIFT_FFTLIFT_H
#define FFTLIFT_FFTLIFT_H

/* NOLINTBEGIN(modernize-*): this is a C header. */
#include <stddef.h>
#include <stdint.h>

#define FFTLIFT_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* Later releases may add values. */
typedef enum fftlift_status {
  FFTLIFT_OK = 0,
  FFTLIFT_FAILED = 1, /* For a reason that has no status of its own, such as a missing FFTW. */
  FFTLIFT_BAD_ARGUMENT = 2,
  FFTLIFT_OUT_OF_MEMORY = 3,
  FFTLIFT_GPU_FAILED = 4, /* The GPU failed, and the CPU could not take over. */
  FFTLIFT_NOT_CONVERGED = 5,
  FFTLIFT_CANCELLED = 6
} fftlift_status;

/* The last two are for the convolver: pairs of a real and an imaginary part. */
enum {
  FFTLIFT_DOUBLE = 0,
  FFTLIFT_SINGLE = 1,
  FFTLIFT_DOUBLE_COMPLEX = 2,
  FFTLIFT_SINGLE_COMPLEX = 3
};

/* An object's wish for a route. The default follows FFTLIFT_ROUTE, whose `cpu` overrules any wish.
 */
enum { FFTLIFT_ROUTE_DEFAULT = 0, FFTLIFT_ROUTE_CPU = 1, FFTLIFT_ROUTE_GPU = 2 };
/* NOLINTEND(modernize-*) */

/* Why this thread's last call that failed did so. Valid until its next failure. */
FFTLIFT_API const char* fftlift_error_message(void);

/* The library's version, as "major.minor.patch". */
FFTLIFT_API const char* fftlift_version(void);

/* Takes a cudaStream_t. This thread's transforms from device arrays to device arrays are then
 * queued on it, and may return before they are done. With null, as at first, each follows the
 * default stream and is complete on return. docs/device-arrays.md is the manual. */
FFTLIFT_API void fftlift_set_stream(void* stream);

/* How many calls the GPU has completed in this process. Counted with or without a report. */
FFTLIFT_API uint64_t fftlift_gpu_calls(void);

#ifdef __cplusplus
}
#endif

#endif
