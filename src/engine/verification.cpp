#include "engine/verification.hpp"

#include <algorithm>
#include <cmath>

#include "base/guest.hpp"

namespace fftlift {
namespace {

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

SavedInput::SavedInput(const Problem& canonical_problem, const Arrays& arrays)
    : footprint_(canonical_problem),
      arrays_(arrays),
      input_(image_of(footprint_.in(), arrays.in, arrays.in_imag)) {}

std::optional<Check> SavedInput::verify(const Problem& problem, const OwnPlan& plan) const {
  const ByteRuns& in = footprint_.in();
  const ByteRuns& out = footprint_.out();
  const ArrayCopies spare(footprint_, arrays_);
  const Arrays& copies = spare.arrays();
  for_each_part(in, copies.in, copies.in_imag, input_, scatter);
  {
    const CallerStateGuard guard;
    // A plan for split arrays may hold the distance between their parts.
    problem.split ? plan.library.transform_once(problem, copies) : plan.execute(copies);
  }
  const Memory expected = image_of(out, copies.out, copies.out_imag);
  const long double by_parseval =
      norm_of(problem.precision, input_.get(), image_bytes_of(in, arrays_.in_imag)) *
      std::sqrt(static_cast<long double>(count_of(problem.dims)) / 2) * std::abs(problem.scale);
  auto check = compare(problem.precision, image_of(out, arrays_.out, arrays_.out_imag).get(),
                       expected.get(), image_bytes_of(out, arrays_.out_imag), by_parseval);
  if (check && check->fault) {
    for_each_part(out, arrays_.out, arrays_.out_imag, expected, scatter);
    check->repaired = true;
  }
  return check;
}

}  // namespace fftlift
