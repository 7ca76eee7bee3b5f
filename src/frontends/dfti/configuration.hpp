#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "frontends/dfti/constants.hpp"
#include "frontends/dfti/packing.hpp"
#include "frontends/dfti/release.hpp"
#include "problem/problem.hpp"

namespace fftlift::dfti {

// Lengths; or an offset and then strides. In the order of the program's language.
using List = std::array<std::int64_t, most_rank + 1>;

// The settings of a descriptor that decide its results. Zeros stand for what was never set.
struct Configuration {
  struct Storage {
    List strides{};
    std::int64_t distance = 0;

    bool has_strides() const { return strides != List{}; }
    bool is_set() const { return has_strides() || distance != 0; }
  };

  std::int64_t precision = 0;
  std::int64_t domain = 0;
  std::size_t rank = 0;
  std::int64_t column_major = 0;
  List lengths{};
  std::array<double, 2> scales{1, 1};  // The forward scale comes first.
  std::int64_t transforms = 1;
  std::int64_t placement = value::inplace;
  std::int64_t conjugate_even_storage = 0;
  std::int64_t packed_format = 0;
  std::int64_t complex_storage = value::complex_complex;
  Release defaults = Release::unknown;
  // A program describes its arrays in one of two ways.
  Storage input, output;
  Storage forward_domain, backward_domain;

  Precision real_type() const {
    return precision == value::double_precision ? Precision::f64 : Precision::f32;
  }
  // If so, the spectrum's strides count real numbers.
  bool is_packed() const;
  std::int64_t format() const;
};
bool operator==(const Configuration& a, const Configuration& b);
std::size_t hash_of(const Configuration& configuration);

// What a descriptor does in one direction.
struct Task {
  Problem problem;
  std::ptrdiff_t in_offset = 0;  // In bytes.
  std::ptrdiff_t out_offset = 0;
  // If present, the problem's spectrum is a dense one of ours, and this is the caller's.
  std::optional<Packing> packing = std::nullopt;
};
bool rows_start_together(const Task& task);

// One call that computes.
struct Computation {
  void* handle;
  bool backward;
  std::array<void*, 4> arrays;  // Those that the descriptor does not need may hold anything.
  // A Fortran name tells these two, and a C name neither.
  int array_count = 0;
  Precision precision = Precision::f64;

  const char* name() const { return backward ? "DftiComputeBackward" : "DftiComputeForward"; }
  bool suits(const Problem& problem) const {
    return array_count == 0 ||
           (precision == problem.precision && array_count == (problem.in_place ? 1 : 2));
  }
};

// Returns the forward task and the backward task. Throws Refusal.
std::array<Task, 2> tasks_of(const Configuration& configuration);

// Empty unless releases of MKL disagree about this direction. It then names the settings.
std::string doubt_about(const Configuration& configuration, bool backward);

// Of the forward or the backward domain, where the program gives none.
List default_strides(const Configuration& configuration, bool of_spectrum);

}  // namespace fftlift::dfti
