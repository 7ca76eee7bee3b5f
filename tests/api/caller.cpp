#include "api/caller.hpp"

#include <dlfcn.h>

#include "fftlift/fftlift.h"
#include "support/backend.hpp"

namespace fftlift::test {
namespace {

// Converts to whichever pointer type the function takes.
struct Any {
  const void* address;
  template <class Target>
  operator Target*() const {  // NOLINT(google-explicit-constructor)
    return static_cast<Target*>(const_cast<void*>(address));
  }
};

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define EITHER(name, ...)                                          \
  (p.precision == Precision::f64 ? apply(fftw_##name, __VA_ARGS__) \
                                 : apply(fftwf_##name, __VA_ARGS__))

void* make_plan(const Problem& p, const Arrays& a, unsigned flags) {
  const auto apply = [&](auto planner, auto... arguments) -> void* {
    return planner(static_cast<int>(p.dims.size()), Any{p.dims.data()},
                   static_cast<int>(p.batch.size()), Any{p.batch.data()}, arguments..., flags);
  };
  const Any in{a.in};
  const Any out{a.out};
  switch (p.kind) {
    case Kind::c2c:
      return p.split ? EITHER(plan_guru64_split_dft, in, Any{a.in_imag}, out, Any{a.out_imag})
                     : EITHER(plan_guru64_dft, in, out, p.sign);
    case Kind::r2c:
      return p.split ? EITHER(plan_guru64_split_dft_r2c, in, out, Any{a.out_imag})
                     : EITHER(plan_guru64_dft_r2c, in, out);
    case Kind::c2r:
      return p.split ? EITHER(plan_guru64_split_dft_c2r, in, Any{a.in_imag}, out)
                     : EITHER(plan_guru64_dft_c2r, in, out);
    default:
      return EITHER(plan_guru64_r2r, in, out, Any{p.r2r_kinds.data()});
  }
}

const auto apply = [](auto function, auto... pointers) { function(Any{pointers}...); };

std::string verdict(const Sample& sample, const DeviceCalls& calls, Where where) {
  if (calls.are(where == Where::device ? 1 : 0)) return sample.fault();
  return "ran on the wrong side: " + describe(sample.problem());
}

}  // namespace

GuruPlan::GuruPlan(const Problem& problem, const Arrays& arrays, unsigned flags)
    : problem_(problem), handle_(make_plan(problem, arrays, flags)) {}

GuruPlan::~GuruPlan() {
  const Problem& p = problem_;
  EITHER(destroy_plan, handle_);
}

void GuruPlan::execute() const {
  const Problem& p = problem_;
  EITHER(execute, handle_);
}

void GuruPlan::execute(const Arrays& a) const {
  const Problem& p = problem_;
  switch (p.kind) {
    case Kind::c2c:
      return p.split ? EITHER(execute_split_dft, handle_, a.in, a.in_imag, a.out, a.out_imag)
                     : EITHER(execute_dft, handle_, a.in, a.out);
    case Kind::r2c:
      return p.split ? EITHER(execute_split_dft_r2c, handle_, a.in, a.out, a.out_imag)
                     : EITHER(execute_dft_r2c, handle_, a.in, a.out);
    case Kind::c2r:
      return p.split ? EITHER(execute_split_dft_c2r, handle_, a.in, a.in_imag, a.out)
                     : EITHER(execute_dft_c2r, handle_, a.in, a.out);
    default:
      return EITHER(execute_r2r, handle_, a.in, a.out);
  }
}

DeviceCalls::DeviceCalls() : start_(fftlift_gpu_calls()) {}
std::uint64_t DeviceCalls::count() const { return fftlift_gpu_calls() - start_; }
bool DeviceCalls::are(std::uint64_t calls) const { return count() == (has_device() ? calls : 0); }

std::string fault_of(fftw_plan plan, Sample& sample, Where where) {
  if (plan == nullptr) return "no plan for " + describe(sample.problem());
  const DeviceCalls calls;
  sample.restore();
  fftw_execute(plan);
  fftw_destroy_plan(plan);
  return verdict(sample, calls, where);
}

std::string fault_of(const Problem& problem, Where where) {
  Sample sample(problem);
  const GuruPlan plan(sample);
  if (plan.handle() == nullptr) return "no plan for " + describe(problem);
  const DeviceCalls calls;
  plan.execute();
  return verdict(sample, calls, where);
}

void* real_fftw_symbol(const char* name) {
  static void* const library = dlopen("libfftw3.so.3", RTLD_NOW | RTLD_LOCAL);
  return dlsym(library, name);
}

}  // namespace fftlift::test
