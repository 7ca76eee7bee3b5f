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

// The parts of a split array lie end to end in its image.
std::size_t image_bytes_of(const ByteRuns& runs, const void* imaginary) {
  return runs.image_bytes() * (imaginary != nullptr ? 2 : 1);
}

template <class Copy>
void for_each_part(const ByteRuns& runs, void* real, void* imaginary, const Memory& image,
                   Copy copy) {
  const std::size_t bytes = runs.image_bytes();
  copy(runs, static_cast<std::byte*>(real) + runs.start, 0, bytes, image.get());
  if (imaginary == nullptr) return;
  copy(runs, static_cast<std::byte*>(imaginary) + runs.start, 0, bytes, image.get() + bytes);
}

Memory image_of(const ByteRuns& runs, void* real, void* imaginary) {
  Memory image = allocate_on_host(image_bytes_of(runs, imaginary));
  for_each_part(runs, real, imaginary, image, gather);
  return image;
}

// New arrays that are aligned like the caller's and overlap like them, as FFTW's plan requires.
class ArrayCopies {
 public:
  ArrayCopies(const Footprint& footprint, const Arrays& like) : arrays_(like) {
    std::vector<Part> parts;
    for (void** const array : {&arrays_.in, &arrays_.in_imag, &arrays_.out, &arrays_.out_imag}) {
      const bool is_input = array == &arrays_.in || array == &arrays_.in_imag;
      if (*array == nullptr) continue;
      parts.push_back({(is_input ? footprint.in() : footprint.out()).span_around(*array), array});
    }
    std::sort(parts.begin(), parts.end(),
              [](const Part& a, const Part& b) { return a.span.begin < b.span.begin; });
    for (auto part = parts.begin(); part != parts.end();) {
      AddressRange shared{part->span.begin / alignment * alignment, part->span.end};
      auto end = part;
      for (; end != parts.end() && end->span.begin <= shared.end; ++end) {
        shared.end = std::max(shared.end, end->span.end);
      }
      std::byte* const copy = memory_.emplace_back(allocate_on_host(shared.bytes())).get();
      for (; part != end; ++part) {
        *part->array = copy + (reinterpret_cast<std::uintptr_t>(*part->array) - shared.begin);
      }
    }
  }

  const Arrays& arrays() const { return arrays_; }

 private:
  struct Part {
    AddressRange span;
    void** array;
  };
  static constexpr std::size_t alignment = 64;

  Arrays arrays_;
  std::vector<Memory> memory_;
};

}  // namespace

long double norm_of(Precision precision, const std::byte* values, std::size_t bytes) {
  return distance(precision, values, nullptr, bytes);
}

bool check_result(Precision precision, const std::byte* found, const std::byte* expected,
                  std::size_t bytes, long double typical_norm, Counters& counters) {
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
  if (counters.count_check(std::isnan(error) ? HUGE_VAL : error, passed) == 1 && !passed) {
    warn("FFTLIFT_VERIFY: the GPU's " + counters.label() + " differs from FFTW's by " +
         number_text(error) + ", above the tolerance of " + number_text(tolerance) +
         "; the program gets FFTW's result");
  }
  return passed;
}

TransformCheck::TransformCheck(const Plan& plan, const Arrays& arrays)
    : plan_(plan),
      footprint_(plan.transform->scheduler->footprint()),
      arrays_(arrays),
      input_(image_of(footprint_.in(), arrays.in, arrays.in_imag)) {}

void TransformCheck::compare(Planner& planner) {
  const Problem& problem = plan_.request.problem;
  const ByteRuns& in = footprint_.in();
  const ByteRuns& out = footprint_.out();
  const ArrayCopies spare(footprint_, arrays_);
  const Arrays& copies = spare.arrays();
  for_each_part(in, copies.in, copies.in_imag, input_, scatter);
  {
    const CallerStateGuard guard;
    // A plan for split arrays may hold the distance between their parts.
    problem.split ? planner.execute_once(problem, copies) : plan_.execute_on(copies);
  }

  const Memory expected = image_of(out, copies.out, copies.out_imag);
  const long double by_parseval =
      norm_of(problem.precision, input_.get(), image_bytes_of(in, arrays_.in_imag)) *
      std::sqrt(static_cast<long double>(count_of(problem.dims)) / 2) * std::abs(problem.scale);
  if (!check_result(problem.precision, image_of(out, arrays_.out, arrays_.out_imag).get(),
                    expected.get(), image_bytes_of(out, arrays_.out_imag), by_parseval,
                    *plan_.transform->counters)) {
    for_each_part(out, arrays_.out, arrays_.out_imag, expected, scatter);
  }
}

}  // namespace fftlift
