// What libfftlift.so shares with the libraries beside it, which must be of the same build.
#pragma once

#include <string>

#include "engine/engine.hpp"
#include "fftlift/fftlift.h"
#include "fingerprint.hpp"

namespace fftlift {

struct Shared {
  Engine& engine;
};

}  // namespace fftlift

// Returns null for another build's fingerprint.
extern "C" FFTLIFT_API const fftlift::Shared* fftlift_private_engine(const char* fingerprint);
// Takes the plan over, so that fftw_execute and fftw_destroy_plan know it.
extern "C" FFTLIFT_API void fftlift_private_adopt(fftlift::Plan* plan);

namespace fftlift {

inline const Shared& shared() {
  if (const Shared* const found = fftlift_private_engine(FFTLIFT_FINGERPRINT)) return *found;
  throw Error(std::string("this library is of fftlift " FFTLIFT_VERSION
                          ", but libfftlift.so is of another build, of ") +
              fftlift_version());
}

}  // namespace fftlift
