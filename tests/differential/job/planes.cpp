#include "differential/job/planes.hpp"

#include <dlfcn.h>

#include <array>

#include "callers/caller.hpp"

namespace fftlift::test {
namespace {

template <class Result = void, class... Arguments>
Result call(const char* name, Arguments... arguments) {
  void* const function = dlsym(RTLD_DEFAULT, name);
  require(function != nullptr, name);
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

}  // namespace

std::string interface;

Plane::Plane(int rows, int columns, Value* in, Value* out) {
  constexpr int forward = -1;
  if (interface == "fftw3") {
    constexpr unsigned estimate = 64;
    plan_ = call<void*>("fftw_plan_dft_2d", rows, columns, in, out, forward, estimate);
  } else if (interface == "f77") {
    constexpr int no_flags = 0;
    const std::array<int, 2> arguments{forward, no_flags};
    call("fftw2d_f77_create_plan_", &plan_, &columns, &rows, arguments.data(), &arguments[1]);
  } else {
    constexpr int in_double = 36;
    constexpr int complex = 32;
    constexpr int placement = 11;
    constexpr int not_in_place = 44;
    const std::array<long, 2> lengths{rows, columns};
    call("DftiCreateDescriptor_d_md", &plan_, complex, 2L, lengths.data(), in_double);
    call("DftiSetValue", plan_, placement, not_in_place);
    call("DftiCommitDescriptor", plan_);
  }
  require(plan_ != nullptr, "a plan");
}

Plane::~Plane() {
  if (interface == "fftw3") call("fftw_destroy_plan", plan_);
  if (interface == "f77") call("fftwnd_f77_destroy_plan_", &plan_);
  if (interface == "dfti") call("DftiFreeDescriptor", &plan_);
}

void Plane::transform(Value* in, Value* out) {
  if (interface == "fftw3") call("fftw_execute_dft", plan_, in, out);
  if (interface == "f77") call("fftwnd_f77_one_", &plan_, in, out);
  if (interface == "dfti") call("DftiComputeForward", plan_, in, out);
}

}  // namespace fftlift::test
