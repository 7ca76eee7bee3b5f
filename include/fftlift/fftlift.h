/* fftlift's own functions. A program that only wants its FFTW calls sped up needs none of them. */
#ifndef FFTLIFT_FFTLIFT_H
#define FFTLIFT_FFTLIFT_H

#include <stdint.h> /* NOLINT(modernize-deprecated-headers): this is a C header. */

#define FFTLIFT_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* The library's version, as "major.minor.patch". */
FFTLIFT_API const char* fftlift_version(void);

/* How many calls the GPU has completed in this process. Counted with or without a report. */
FFTLIFT_API uint64_t fftlift_gpu_calls(void);

#ifdef __cplusplus
}
#endif

#endif
