// Vectors of FFTLIFT_VECTOR_BYTES, and the shuffles between them and the caller's numbers.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "base/complex.hpp"

#if defined(__AVX2__)
#include <immintrin.h>
#endif

namespace fftlift {
// Each instruction set has its own, so that the linker can never take one's code for another's.
namespace {  // NOLINT(*-unnamed-namespace*,google-build-namespaces)

using Floats = float __attribute__((vector_size(FFTLIFT_VECTOR_BYTES)));
using Doubles = double __attribute__((vector_size(FFTLIFT_VECTOR_BYTES)));

template <class Real>
struct Vectors {
  static constexpr int lanes = FFTLIFT_VECTOR_BYTES / sizeof(Real);
  using Vector = std::conditional_t<std::is_same_v<Real, float>, Floats, Doubles>;
  using Value = Complex<Vector>;

  // Shuffles within 16 bytes are the cheapest.
  static constexpr int near = 16 / sizeof(Real);
  // Rows are loaded into halves of a vector, which takes no shuffle and splits fewer cache lines.
  static constexpr int run = lanes > near ? lanes / 2 : lanes;

  // By a place in the tables of inputs and outputs, which a processor scales for free.
  static FFTLIFT_INLINE Vector& slot_at(void* buffer, int place) {
    return *reinterpret_cast<Vector*>(static_cast<Real*>(buffer) + place);
  }

  static FFTLIFT_INLINE Vector load(const Real* from) {
    Vector v;
    __builtin_memcpy(&v, from, sizeof v);
    return v;
  }
  static FFTLIFT_INLINE void store(Real* to, Vector v) { __builtin_memcpy(to, &v, sizeof v); }

  // NOLINTBEGIN(portability-simd-intrinsics,google-readability-casting)
  static FFTLIFT_INLINE Vector load_runs(const Real* low, [[maybe_unused]] const Real* high) {
#if defined(__AVX512F__)
    return (Vector)_mm512_maskz_insertf64x4(
        0xff, _mm512_castpd256_pd512(_mm256_loadu_pd((const double*)low)),
        _mm256_loadu_pd((const double*)high), 1);
#elif FFTLIFT_VECTOR_BYTES == 32
    return (Vector)_mm256_insertf128_pd(_mm256_castpd128_pd256(_mm_loadu_pd((const double*)low)),
                                        _mm_loadu_pd((const double*)high), 1);
#else
    Vector v;
    __builtin_memcpy(&v, low, run * sizeof(Real));
    __builtin_memcpy((Real*)&v + run, high, (lanes - run) * sizeof(Real));
    return v;
#endif
  }
  static FFTLIFT_INLINE void store_runs(Real* low, [[maybe_unused]] Real* high, Vector v) {
#if defined(__AVX512F__)
    _mm256_storeu_pd((double*)low, _mm512_maskz_extractf64x4_pd(0xff, (__m512d)v, 0));
    _mm256_storeu_pd((double*)high, _mm512_maskz_extractf64x4_pd(0xff, (__m512d)v, 1));
#elif FFTLIFT_VECTOR_BYTES == 32
    _mm_storeu_pd((double*)low, _mm256_castpd256_pd128((__m256d)v));
    _mm_storeu_pd((double*)high, _mm256_extractf128_pd((__m256d)v, 1));
#else
    __builtin_memcpy(low, &v, run * sizeof(Real));
    __builtin_memcpy(high, (Real*)&v + run, (lanes - run) * sizeof(Real));
#endif
  }

  // Half a vector's worth of complex numbers, number i being at first + offsets[i].
  static FFTLIFT_INLINE Vector gather(const Real* first, const std::ptrdiff_t* offsets) {
    if constexpr (std::is_same_v<Real, float>) {
      Doubles pairs{};
      FFTLIFT_UNROLL
      for (int i = 0; i < lanes / 2; ++i) {
        double pair = 0;
        __builtin_memcpy(&pair, first + offsets[i], sizeof pair);
        pairs[i] = pair;
      }
      return (Vector)pairs;
    } else {
#if defined(__AVX512F__)
      const auto two = [&](int i) {
        return _mm256_insertf128_pd(_mm256_castpd128_pd256(_mm_loadu_pd(first + offsets[i])),
                                    _mm_loadu_pd(first + offsets[i + 1]), 1);
      };
      return _mm512_maskz_insertf64x4(0xff, _mm512_castpd256_pd512(two(0)), two(2), 1);
#else
      return load_runs(first + offsets[0], first + offsets[lanes / 2 - 1]);
#endif
    }
  }
  static FFTLIFT_INLINE void scatter(Real* first, const std::ptrdiff_t* offsets, Vector v) {
    FFTLIFT_UNROLL
    for (int i = 0; i < lanes / 2; ++i)
      __builtin_memcpy(first + offsets[i], (Real*)&v + 2 * i, 2 * sizeof(Real));
  }
  // NOLINTEND(portability-simd-intrinsics,google-readability-casting)

  // Within each `Width` lanes, these take runs of `Run` from a and b in turn, from the low half of
  // those lanes or from the high one.
  template <int Width, int Run, int High>
  struct Interleaved {
    static constexpr int source(int i) {
      return i / Width * Width + High * Width / 2 + i % Width / (2 * Run) * Run + i % Run +
             i / Run % 2 * lanes;
    }
  };
  // Within each `Width` lanes, the even or the odd numbers of a and then those of b.
  template <int Width, int Odd>
  struct Alternate {
    static constexpr int source(int i) {
      return i / Width * Width + 2 * i % Width + Odd + 2 * (i % Width) / Width * lanes;
    }
  };

  template <class Pattern, int... I>
  static FFTLIFT_INLINE Vector shuffled(Vector a, Vector b,
                                        std::integer_sequence<int, I...> /*lanes*/) {
#if defined(__clang__)
    return __builtin_shufflevector(a, b, Pattern::source(I)...);
#else
    return __builtin_shuffle(
        a, b, decltype(a < b){std::integral_constant<int, Pattern::source(I)>::value...});
#endif
  }
  template <class First, class Second>
  static FFTLIFT_INLINE Value shuffled(Vector a, Vector b) {
    const std::make_integer_sequence<int, lanes> each;
    return {shuffled<First>(a, b, each), shuffled<Second>(a, b, each)};
  }

  // With `Width` below `lanes`, the numbers are in another order, which only this pair agrees on.
  template <int Width = lanes>
  static FFTLIFT_INLINE Value parted(Vector low, Vector high) {
    return shuffled<Alternate<Width, 0>, Alternate<Width, 1>>(low, high);
  }
  template <int Width = lanes>
  static FFTLIFT_INLINE Value interleaved(Value z) {
    return shuffled<Interleaved<Width, 1, 0>, Interleaved<Width, 1, 1>>(z.re, z.im);
  }

  template <int Width = lanes>
  static FFTLIFT_INLINE Value load_interleaved(const Real* from) {
    return parted<Width>(load(from), load(from + lanes));
  }
  template <int Width = lanes>
  static FFTLIFT_INLINE void store_interleaved(Real* to, Value z) {
    const Value pairs = interleaved<Width>(z);
    store(to, pairs.re);
    store(to + lanes, pairs.im);
  }

  // Transposes the square in each half of `run` vectors.
  // NOLINTBEGIN(*-avoid-c-arrays)
  static FFTLIFT_INLINE void transpose(Vector* v) {
    FFTLIFT_UNROLL
    for (int round = 1; round < near; round *= 2) {
      Vector next[run];
      FFTLIFT_UNROLL
      for (int i = 0; i < run; i += 2) {
        const int a = i / near * near + i % near / 2;
        const Value pair =
            shuffled<Interleaved<near, 1, 0>, Interleaved<near, 1, 1>>(v[a], v[a + near / 2]);
        next[i] = pair.re;
        next[i + 1] = pair.im;
      }
      FFTLIFT_UNROLL
      for (int i = 0; i < run; ++i) v[i] = next[i];
    }
    if constexpr (run > near) {
      FFTLIFT_UNROLL
      for (int i = 0; i < near; ++i) {
        const Value pair =
            shuffled<Interleaved<run, near, 0>, Interleaved<run, near, 1>>(v[i], v[i + near]);
        v[i] = pair.re;
        v[i + near] = pair.im;
      }
    }
  }
  // NOLINTEND(*-avoid-c-arrays)

  // Transposes `lanes` vectors.
  static FFTLIFT_INLINE void transpose_whole(Vector* v) {
    if constexpr (run < lanes) {
      FFTLIFT_UNROLL
      for (int i = 0; i < run; ++i) {
        const Value pair =
            shuffled<Interleaved<lanes, run, 0>, Interleaved<lanes, run, 1>>(v[i], v[i + run]);
        v[i] = pair.re;
        v[i + run] = pair.im;
      }
      transpose(v + run);
    }
    transpose(v);
  }
};

}  // namespace
}  // namespace fftlift
