// Marks code that compiles for a GPU and for the host alike.
#pragma once

// An array stays in registers only if all that indexes it is inlined and unrolled. A LAYER is a
// whole loop: a GPU addresses memory faster outside any call, and the host inlines all within it.
#ifdef __CUDACC__
#define FFTLIFT_HOST_DEVICE __host__ __device__
#define FFTLIFT_INLINE __host__ __device__ __forceinline__
#define FFTLIFT_OUTLINE __host__ __device__ __noinline__
#define FFTLIFT_LAYER FFTLIFT_INLINE
#else
#define FFTLIFT_OUTLINE [[gnu::noinline]]
#define FFTLIFT_LAYER [[gnu::flatten, gnu::noinline]]
#define FFTLIFT_HOST_DEVICE
#define FFTLIFT_INLINE inline
#endif

#ifdef __CUDA_ARCH__
#define FFTLIFT_UNROLL _Pragma("unroll")
#elif defined(FFTLIFT_VECTOR_BYTES)
#define FFTLIFT_UNROLL _Pragma("GCC unroll 16")
#else
#define FFTLIFT_UNROLL
#endif

// For a loop whose body is large, and for one whose body folds to little once its index is known.
#ifdef __CUDA_ARCH__
#define FFTLIFT_NO_UNROLL _Pragma("unroll 1")
#define FFTLIFT_UNROLL_EVERYWHERE _Pragma("unroll")
#elif defined(__CUDACC__)
#define FFTLIFT_NO_UNROLL
#define FFTLIFT_UNROLL_EVERYWHERE
#else
#define FFTLIFT_NO_UNROLL
#define FFTLIFT_UNROLL_EVERYWHERE _Pragma("GCC unroll 16")
#endif
