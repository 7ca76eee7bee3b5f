// Stamps out the exported names of one of FFTW's functions. No exception gets past them.
#pragma once

#include <exception>

#include "base/error.hpp"
#include "frontends/export.hpp"
#include "frontends/fftw3/handle.hpp"
#include "frontends/fftw3/makers.hpp"

namespace fftlift {

// What the body of a function sees, where fftlift takes it over.
struct Served {
  FftwServer& server;
  const Precision precision;
  FftwLibrary& library = server.own.library;

  // Stores the value in a Fortran integer.
  void put(int* result, int value) const {
    const std::int64_t wide = value;
    server.wide_integers ? std::memcpy(result, &wide, sizeof wide)
                         : std::memcpy(result, &value, sizeof value);
  }
};

}  // namespace fftlift

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parameter lists.

// The statements see `name`, `caller`, and `Function`, which is the exported function's type.
#define FFTLIFT_DEFINE(Result, symbol, precision, parameters, ...)               \
  FFTLIFT_PUBLIC Result symbol parameters {                                      \
    static ExportedName name(#symbol, Precision::precision, choose_fftw_server); \
    using Function [[maybe_unused]] = Result parameters;                         \
    const void* const caller = __builtin_return_address(0);                      \
    try {                                                                        \
      __VA_ARGS__                                                                \
    } catch (const std::exception& error) {                                      \
      stop(error.what());                                                        \
    }                                                                            \
  }

#define FFTLIFT_C_NAMES(Result, stem, parameters, ...)              \
  FFTLIFT_DEFINE(Result, fftw_##stem, f64, parameters, __VA_ARGS__) \
  FFTLIFT_DEFINE(Result, fftwf_##stem, f32, parameters, __VA_ARGS__)

// The second underscore is g77's mangling, and gfortran's with -fsecond-underscore.
#define FFTLIFT_FORTRAN_NAMES(stem, parameters, ...)                                          \
  FFTLIFT_DEFINE(void, dfftw_##stem##_, f64, parameters, __VA_ARGS__)                         \
  FFTLIFT_DEFINE(void, sfftw_##stem##_, f32, parameters, __VA_ARGS__)                         \
  FFTLIFT_PUBLIC void dfftw_##stem##__ parameters __attribute__((alias("dfftw_" #stem "_"))); \
  FFTLIFT_PUBLIC void sfftw_##stem##__ parameters __attribute__((alias("sfftw_" #stem "_")));

#define FFTLIFT_SERVE(Body, handle, arguments)                                                    \
  const Target target = target_about(handle, name, caller);                                       \
  FftwServer* const server = server_of(target);                                                   \
  if (!takes_over(server, target)) return reinterpret_cast<Function*>(target.function) arguments; \
  return Body {                                                                                   \
    { *server, name.precision }                                                                   \
  }                                                                                               \
  arguments;

// The body follows the macro. It is that of a member of Served, and `handle` is its plan, if any.
#define FFTLIFT_C_ON(handle, Result, stem, parameters, arguments)                       \
  struct c_##stem : Served {                                                            \
    Result operator() parameters const;                                                 \
  };                                                                                    \
  FFTLIFT_C_NAMES(Result, stem, parameters, FFTLIFT_SERVE(c_##stem, handle, arguments)) \
  Result c_##stem::operator() parameters const
#define FFTLIFT_FORTRAN_ON(handle, stem, parameters, arguments)                             \
  struct fortran_##stem : Served {                                                          \
    void operator() parameters const;                                                       \
  };                                                                                        \
  FFTLIFT_FORTRAN_NAMES(stem, parameters, FFTLIFT_SERVE(fortran_##stem, handle, arguments)) \
  void fortran_##stem::operator() parameters const

#define FFTLIFT_C(...) FFTLIFT_C_ON(nullptr, __VA_ARGS__)
#define FFTLIFT_FORTRAN(...) FFTLIFT_FORTRAN_ON(nullptr, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)
