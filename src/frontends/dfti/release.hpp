// Releases of MKL differ in what a program gets if it leaves a setting alone.
#pragma once

#include <cstdint>

namespace fftlift::dfti {

enum class Release : std::int64_t {
  unknown,   // It is taken for the last of these, with a warning where that matters.
  packed,    // A real spectrum is DFTI_COMPLEX_REAL. Both arrays have the strides of a dense input.
  unpadded,  // It is DFTI_COMPLEX_COMPLEX, with those same strides.
  by_domain,  // Each domain has dense strides of its own.
};

// From a text such as "... Math Kernel Library Version 2021.4-Product ...".
Release release_named(const char* version);

// Returns the release of an MKL that is linked into the program.
Release linked_release();

}  // namespace fftlift::dfti
