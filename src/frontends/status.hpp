// The boundary of fftlift's own C interface, in libfftlift.so and in the libraries beside it.
#pragma once

#include <algorithm>
#include <cstring>
#include <new>
#include <optional>
#include <string>

#include "base/error.hpp"
#include "base/settings.hpp"
#include "fftlift/fftlift.h"

// The libraries beside libfftlift.so call this.
extern "C" FFTLIFT_API void fftlift_private_set_message(const char* text, const char* for_fortran);
// The Fortran module calls this. It is fftlift_error_message with indices from 1.
extern "C" FFTLIFT_API const char* fftlift_private_fortran_message();

namespace fftlift {

static_assert(static_cast<int>(Status::cancelled) == FFTLIFT_CANCELLED);

// No exception gets past this.
template <class Body>
fftlift_status status_of(Body body) noexcept {
  try {
    body();
    return FFTLIFT_OK;
  } catch (const Error& error) {
    fftlift_private_set_message(error.what(), error.counted_from(1));
    return static_cast<fftlift_status>(error.status());
  } catch (const std::bad_alloc&) {
    const char* const text = "out of host memory";
    fftlift_private_set_message(text, text);
    return FFTLIFT_OUT_OF_MEMORY;
  } catch (const std::exception& error) {
    fftlift_private_set_message(error.what(), error.what());
    return FFTLIFT_FAILED;
  }
}

template <class Pointee>
Pointee* required(Pointee* pointer, const char* name) {
  if (pointer == nullptr) reject_argument(std::string(name) + " is a null pointer");
  return pointer;
}

// A size that has not been set is usually 0, or huge.
template <class Struct>
std::size_t checked_size(const Struct* given, const char* name) {
  const std::size_t size = required(given, name)->size;
  if (size > sizeof given->size && size <= 4096) return size;
  reject_argument(std::string("the `size` of ") + name + " is " + std::to_string(size) +
                  "; set it to the struct's sizeof");
}

// A struct that is shorter than ours is filled up with zeros. A longer one may not use its further
// fields.
template <class Struct>
Struct read_with_size(const char* bytes, std::size_t size, const char* name) {
  const std::size_t known = std::min(size, sizeof(Struct));
  if (std::any_of(bytes + known, bytes + size, [](char byte) { return byte != 0; })) {
    reject_argument(std::string(name) + " use fields of a later fftlift than " FFTLIFT_VERSION);
  }
  Struct copy{};
  std::memcpy(&copy, bytes, known);
  return copy;
}

template <class Struct>
Struct read_sized(const Struct* given, const char* name) {
  return read_with_size<Struct>(reinterpret_cast<const char*>(given), checked_size(given, name),
                                name);
}

inline std::optional<RouteMode> wish_of(int route) {
  if (route == FFTLIFT_ROUTE_DEFAULT) return std::nullopt;
  if (route == FFTLIFT_ROUTE_CPU) return RouteMode::cpu;
  if (route == FFTLIFT_ROUTE_GPU) return RouteMode::gpu;
  reject_argument("the route " + std::to_string(route) +
                  " is not FFTLIFT_ROUTE_DEFAULT, _CPU or _GPU");
}

}  // namespace fftlift
