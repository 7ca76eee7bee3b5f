#include "base/floating_point.hpp"

#include <limits>

namespace fftlift {
namespace {

#if defined(__x86_64__)
// MXCSR has six flags, in the places of FE_*, and seven bits higher the masks of their traps.
constexpr unsigned all_flags = 0x3f;
constexpr unsigned mask_shift = 7;
constexpr int subnormal_operand = 2;

int flags_raised_by(FunctionRef<void()> work, const std::fenv_t& mode) {
  const unsigned before = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr((mode.__mxcsr & ~all_flags) | all_flags << mask_shift);
  work();
  const unsigned flags = __builtin_ia32_stmxcsr() & all_flags;
  __builtin_ia32_ldmxcsr(before);
  return static_cast<int>(flags);
}
#else
constexpr int subnormal_operand = 0;

int flags_raised_by(FunctionRef<void()> work, const std::fenv_t& mode) {
  std::fenv_t before{};
  std::fenv_t unused{};
  std::fegetenv(&before);
  std::fesetenv(&mode);
  std::feholdexcept(&unused);
  work();
  const int flags = std::fetestexcept(FE_ALL_EXCEPT);
  std::fesetenv(&before);
  return flags;
}
#endif

}  // namespace

int floating_point_traps() {
#if defined(__x86_64__)
  return static_cast<int>(~__builtin_ia32_stmxcsr() >> mask_shift & all_flags);
#else
  return fegetexcept();
#endif
}

CallersArithmetic::CallersArithmetic() { std::fegetenv(&mode_); }

void CallersArithmetic::run(FunctionRef<void()> work) {
  const int raised = flags_raised_by(work, mode_);
  if ((raised & ~flags_) != 0) flags_ |= raised;
}

// Each comes from a real division, since feraiseexcept may use the x87 unit, which has traps and
// flags of its own. An overflow is first, as the usual cause of an invalid operation.
void CallersArithmetic::raise_flags() const {
  using Limits = std::numeric_limits<double>;
  const auto raise = [&](int flag, double dividend, double divisor) {
    if ((flags_ & flag) == 0) return;
    volatile double operand = dividend;
    const volatile double by = divisor;
    operand = operand / by;
  };
  raise(FE_OVERFLOW, Limits::max(), Limits::min());
  raise(FE_INVALID, 0, 0);
  raise(FE_UNDERFLOW, Limits::min(), Limits::max());
  raise(subnormal_operand, Limits::denorm_min(), Limits::min());
  raise(FE_INEXACT, 1, 3);
}

}  // namespace fftlift
