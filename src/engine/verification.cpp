#include "engine/verification.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "base/guest.hpp"
#include "base/text.hpp"

namespace fftlift {
namespace {

// Of `values`, less `subtracted` unless that is null.
template <class Real>
long double norm_in(const std::byte* values, const std::byte* subtracted, std::size_t bytes) {
  const auto* const a = reinterpret_cast<const Real*>(values);
  const auto* const b = reinterpret_cast<const Real*>(subtracted);
  long double squares = 0;
  for (std::size_t i = 0; i < bytes / sizeof(Real); ++i) {
    const long double value = static_cast<long double>(a[i]) - (b != nullptr ? b[i] : 0);
    squares += value * value;
  }
  return std::sqrt(squares);
}

long double distance(Precision precision, const std::byte* a, const std::byte* b,
                     std::size_t bytes) {
  const CallerStateGuard guard;
  return precision == Precision::f64 ? norm_in<double>(a, b, bytes) : norm_in<float>(a, b, bytes);
}

// Below this, numbers lose digits on any machine.
template <class Real>
long double least_norm(std::size_t bytes) {
  return std::sqrt(static_cast<long double>(bytes)) * std::numeric_limits<Real>::min() /
         std::numeric_limits<Real>::epsilon();
}

Memory image_of(const Walk& walk, const void* array) {
  Memory image = allocate_on_host(walk.image_bytes());
  gather(walk, static_cast<const std::byte*>(array) + walk.start, 0, walk.image_bytes(),
         image.get());
  return image;
}

void fill_from(const Memory& image, const Walk& walk, void* array) {
  scatter(walk, static_cast<std::byte*>(array) + walk.start, 0, walk.image_bytes(), image.get());
}

// Room for either walk, around a pointer that is aligned like the caller's, as FFTW's plan
// requires.
class Twin {
 public:
  Twin(const Walk& a, const Walk& b, const void* like)
      : below_(round_up(static_cast<std::size_t>(-std::min(a.start, b.start)), alignment) +
               reinterpret_cast<std::uintptr_t>(like) % alignment),
        memory_(allocate_on_host(below_ + std::max(a.span_bytes(), b.span_bytes()))) {}

  void* array() const { return memory_.get() + below_; }

 private:
  static constexpr std::size_t alignment = 64;

  std::size_t below_;
  Memory memory_;
};

}  // namespace

long double norm_of(Precision precision, const std::byte* values, std::size_t bytes) {
  return distance(precision, values, nullptr, bytes);
}

bool check_result(Precision precision, const std::byte* found, const std::byte* expected,
                  std::size_t bytes, long double typical_norm, Tally& tally) {
  const CallerStateGuard guard;
  const bool wide = precision == Precision::f64;
  const long double size = norm_of(precision, expected, bytes);
  if (!std::isfinite(size)) return true;  // Where a NaN spreads to depends on the algorithm.
  const long double scale =
      std::max({size, typical_norm, wide ? least_norm<double>(bytes) : least_norm<float>(bytes)});
  const auto error = static_cast<double>(distance(precision, found, expected, bytes) / scale);

  // About a hundred times what rounding gives.
  const double tolerance = wide ? 1e-13 : 3e-5;
  const bool passed = error <= tolerance;
  if (tally.count_check(std::isnan(error) ? HUGE_VAL : error, passed) == 1 && !passed) {
    warn("FFTLIFT_VERIFY: the GPU's " + tally.label() + " differs from FFTW's by " +
         number_text(error) + ", above the tolerance of " + number_text(tolerance) +
         "; the program gets FFTW's result");
  }
  return passed;
}

TransformCheck::TransformCheck(const Plan& plan, const Arrays& arrays)
    : plan_(plan),
      layout_(*plan.transform->layout),
      arrays_(arrays),
      input_(image_of(layout_.in, arrays.in)) {}

void TransformCheck::compare() {
  const Problem& problem = plan_.request.problem;
  const Twin in(layout_.in, layout_.out, arrays_.in);
  const Twin separate_out(layout_.out, layout_.out, arrays_.out);
  void* const out = problem.in_place ? in.array() : separate_out.array();
  fill_from(input_, layout_.in, in.array());
  {
    const CallerStateGuard guard;
    plan_.fftw.execute_on(plan_.handle, problem.kind, false, {in.array(), out});
  }

  const Memory expected = image_of(layout_.out, out);
  const long double by_parseval =
      norm_of(problem.precision, input_.get(), layout_.in.image_bytes()) *
      std::sqrt(static_cast<long double>(count_of(problem.dims)) / 2);
  if (!check_result(problem.precision, image_of(layout_.out, arrays_.out).get(), expected.get(),
                    layout_.out.image_bytes(), by_parseval, *plan_.transform->tally)) {
    fill_from(expected, layout_.out, arrays_.out);
  }
}

}  // namespace fftlift
