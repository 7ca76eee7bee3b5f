// Stamps out the exported names of one function, whose body follows the macro and sees the
// precision as P. No exception gets past them.
#pragma once

#include <exception>

#include "base/error.hpp"
#include "problem/problem.hpp"

#define FFTLIFT_PUBLIC extern "C" __attribute__((visibility("default")))

// Opens a parenthesised list, to extend it.
#define FFTLIFT_LIST(...) __VA_ARGS__

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parameter lists.
#define FFTLIFT_EXPORT(Result, symbol, body, parameters, arguments) \
  FFTLIFT_PUBLIC Result symbol parameters {                         \
    try {                                                           \
      return body arguments;                                        \
    } catch (const std::exception& error) {                         \
      ::fftlift::stop(error.what());                                \
    }                                                               \
  }

// Always inlined, so that a body's return address is that of the exported function.
#define FFTLIFT_BODY(Result, body, parameters) \
  template <::fftlift::Precision P>            \
  __attribute__((always_inline)) static inline Result body parameters

#define FFTLIFT_C(Result, name, parameters, arguments)                                  \
  FFTLIFT_BODY(Result, c_##name, parameters);                                           \
  FFTLIFT_EXPORT(Result, fftw_##name, c_##name<Precision::f64>, parameters, arguments)  \
  FFTLIFT_EXPORT(Result, fftwf_##name, c_##name<Precision::f32>, parameters, arguments) \
  FFTLIFT_BODY(Result, c_##name, parameters)

// The second underscore is g77's mangling, and gfortran's with -fsecond-underscore.
#define FFTLIFT_MANGLINGS(symbol, body, parameters, arguments) \
  FFTLIFT_EXPORT(void, symbol##_, body, parameters, arguments) \
  FFTLIFT_PUBLIC void symbol##__ parameters __attribute__((alias(#symbol "_")));

#define FFTLIFT_FORTRAN(name, parameters, arguments)                                     \
  FFTLIFT_BODY(void, fortran_##name, parameters);                                        \
  FFTLIFT_MANGLINGS(dfftw_##name, fortran_##name<Precision::f64>, parameters, arguments) \
  FFTLIFT_MANGLINGS(sfftw_##name, fortran_##name<Precision::f32>, parameters, arguments) \
  FFTLIFT_BODY(void, fortran_##name, parameters)
// NOLINTEND(bugprone-macro-parentheses)
