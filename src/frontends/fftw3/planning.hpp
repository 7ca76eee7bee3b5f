#pragma once

#include "frontends/fftw3/request.hpp"
#include "frontends/fftw3/server.hpp"

namespace fftlift {

// One call of a planner. The plan is always a real one of the caller's library, or null where that
// gives none. `as_it_came` calls the library's function of the same name.
FftwPlan plan_for(const Target& target, unsigned flags,
                  FunctionRef<FftwPlan(void* function)> as_it_came,
                  FunctionRef<Request(bool wide_integers)> read_request);

}  // namespace fftlift
