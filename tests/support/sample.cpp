#include "support/sample.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <sstream>

namespace fftlift::test {
namespace {

constexpr std::ptrdiff_t margin = 16;  // Each array has so many real numbers of noise around it.

bool is_complex(const Problem& problem, Side side) {
  return side == Side::input ? has_complex_input(problem.kind) : has_complex_output(problem.kind);
}

template <class Real>
void fill_with_noise(std::vector<std::byte>& memory, unsigned seed) {
  std::mt19937_64 random(seed);
  // Uniform from -1 to 1. Under Clang, the standard distribution takes two logarithms a number.
  std::generate_n(reinterpret_cast<Real*>(memory.data()), memory.size() / sizeof(Real),
                  [&] { return static_cast<Real>(random()) * Real{0x1p-63} - 1; });
}

}  // namespace

std::vector<std::ptrdiff_t> element_offsets(const Problem& problem, Side side) {
  std::vector<Dim> dims = problem.batch;
  dims.insert(dims.end(), problem.dims.begin(), problem.dims.end());
  if (has_half_spectrum(problem.kind) && is_complex(problem, side) && !problem.dims.empty()) {
    dims.back().n = dims.back().n / 2 + 1;
  }
  std::vector<std::ptrdiff_t> offsets{0};
  for (const Dim& dim : dims) {
    std::vector<std::ptrdiff_t> longer;
    longer.reserve(offsets.size() * static_cast<std::size_t>(dim.n));
    for (const std::ptrdiff_t offset : offsets) {
      for (std::ptrdiff_t i = 0; i < dim.n; ++i) {
        longer.push_back(offset + i * (side == Side::input ? dim.in_stride : dim.out_stride));
      }
    }
    offsets = std::move(longer);
  }
  return offsets;
}

Sample::Sample(Problem problem, unsigned seed) : problem_(std::move(problem)) {
  std::ptrdiff_t low = 0;
  std::ptrdiff_t high = 0;
  for (const Side side : {Side::input, Side::output}) {
    Array& array = side == Side::input ? in_ : out_;
    array.offsets = element_offsets(problem_, side);
    for (std::ptrdiff_t& offset : array.offsets) {
      if (is_complex(problem_, side) && !problem_.split) offset *= 2;
      low = std::min(low, offset);
      high = std::max(high, offset);
    }
  }
  const std::ptrdiff_t below = (margin - low) / margin * margin + margin;
  const std::ptrdiff_t part = below + (high / margin + 2) * margin;
  const std::ptrdiff_t array = problem_.split ? 2 * part : part;
  in_.origin = below;
  out_.origin = problem_.in_place ? below : array + below;
  if (is_complex(problem_, Side::input)) in_.to_imaginary = problem_.split ? part : 1;
  if (is_complex(problem_, Side::output)) out_.to_imaginary = problem_.split ? part : 1;
  memory_.resize(static_cast<std::size_t>(out_.origin - below + array) *
                 real_bytes(problem_.precision));
  fill(seed);
}

Arrays Sample::arrays() {
  const auto at = [&](std::ptrdiff_t place) -> void* {
    return memory_.data() + static_cast<std::size_t>(place) * real_bytes(problem_.precision);
  };
  const auto imaginary = [&](const Array& array) {
    return array.to_imaginary > 1 ? at(array.origin + array.to_imaginary) : nullptr;
  };
  return {at(in_.origin), at(out_.origin), imaginary(in_), imaginary(out_)};
}

void Sample::fill(unsigned seed) {
  if (problem_.precision == Precision::f64) {
    fill_with_noise<double>(memory_, seed);
  } else {
    fill_with_noise<float>(memory_, seed);
  }
  take_input();
}

void Sample::take_input() {
  before_ = memory_;
  std::vector<Wide> input(in_.offsets.size());
  for (std::size_t i = 0; i < input.size(); ++i) input[i] = value(in_, i);
  std::vector<int> n;
  for (const Dim& dim : problem_.dims) n.push_back(static_cast<int>(dim.n));
  std::size_t batch = 1;
  for (const Dim& dim : problem_.batch) batch *= static_cast<std::size_t>(dim.n);
  expected_ = exact_transform(problem_.kind, problem_.sign, n, batch, problem_.r2r_kinds, input);
  for (Wide& exact : expected_) exact *= static_cast<long double>(problem_.scale);
}

long double Sample::real_at(std::ptrdiff_t place) const {
  if (problem_.precision == Precision::f64) {
    return reinterpret_cast<const double*>(memory_.data())[place];
  }
  return reinterpret_cast<const float*>(memory_.data())[place];
}

Wide Sample::value(const Array& array, std::size_t element) const {
  const std::ptrdiff_t place = array.origin + array.offsets[element];
  return {real_at(place), array.to_imaginary != 0 ? real_at(place + array.to_imaginary) : 0};
}

std::vector<bool> Sample::places_of(const Array& array) const {
  std::vector<bool> places(memory_.size() / real_bytes(problem_.precision));
  for (const std::ptrdiff_t offset : array.offsets) {
    places[static_cast<std::size_t>(array.origin + offset)] = true;
    places[static_cast<std::size_t>(array.origin + offset + array.to_imaginary)] = true;
  }
  return places;
}

bool Sample::changed(std::size_t place) const {
  return with_real(problem_.precision, [&](auto real) {
    // With a constant size, the copy needs no call of a function.
    constexpr std::size_t bytes = sizeof real;
    return std::memcmp(&memory_[place * bytes], &before_[place * bytes], bytes) != 0;
  });
}

double Sample::error() const {
  long double error = 0;
  long double size = 0;
  for (std::size_t i = 0; i < expected_.size(); ++i) {
    error += std::norm(value(out_, i) - expected_[i]);
    size += std::norm(expected_[i]);
  }
  return size > 0 ? static_cast<double>(std::sqrt(error / size)) : 0;
}

bool Sample::input_is_intact() const {
  const std::vector<bool> input = places_of(in_);
  for (std::size_t place = 0; place < input.size(); ++place) {
    if (input[place] && changed(place)) return false;
  }
  return true;
}

std::string Sample::fault() const {
  std::ostringstream fault;
  if (const double found = error(); !(found <= tolerance(problem_.precision))) {
    fault << "relative error " << found << " in " << describe(problem_);
    return fault.str();
  }
  const bool may_change_input = problem_.in_place ||
                                (problem_.kind == Kind::c2r && !problem_.keeps_input) ||
                                problem_.kind == Kind::r2r;
  const std::vector<bool> input = places_of(in_);
  const std::vector<bool> output = places_of(out_);
  for (std::size_t place = 0; place < input.size(); ++place) {
    if (!output[place] && !(input[place] && may_change_input) && changed(place)) {
      fault << (input[place] ? "input" : "a gap") << " was written in " << describe(problem_);
      break;
    }
  }
  return fault.str();
}

Problem dense_problem(Kind kind, const std::vector<int>& n, int batch, bool in_place,
                      Precision precision) {
  Problem problem;
  problem.precision = precision;
  problem.kind = kind;
  problem.sign = kind == Kind::c2r ? backward_sign : forward_sign;
  problem.in_place = in_place;
  std::ptrdiff_t real_step = 1;
  std::ptrdiff_t complex_step = 1;
  const auto dim_of = [&](int length) {
    return Dim{length, has_complex_input(kind) ? complex_step : real_step,
               has_complex_output(kind) ? complex_step : real_step};
  };
  for (std::size_t d = n.size(); d-- > 0;) {
    problem.dims.insert(problem.dims.begin(), dim_of(n[d]));
    const bool halved = has_half_spectrum(kind) && d + 1 == n.size();
    complex_step *= halved ? n[d] / 2 + 1 : n[d];
    real_step *= halved && in_place ? 2 * (n[d] / 2 + 1) : n[d];
  }
  if (batch != 1) problem.batch.push_back(dim_of(batch));
  return problem;
}

Problem r2r_problem(const std::vector<R2r>& kinds, const std::vector<int>& n, int batch,
                    bool in_place, Precision precision) {
  Problem problem = dense_problem(Kind::r2r, n, batch, in_place, precision);
  for (const R2r kind : kinds) problem.r2r_kinds.push_back(static_cast<int>(kind));
  return problem;
}

std::string describe(const Problem& problem) {
  std::ostringstream text;
  text << (problem.split ? "split " : "") << name_of(problem.kind) << ", "
       << real_bytes(problem.precision) << "-byte, sign " << problem.sign
       << (problem.in_place ? ", in place" : "");
  for (const int kind : problem.r2r_kinds) text << ", " << name_of(static_cast<R2r>(kind));
  for (const auto* dims : {&problem.dims, &problem.batch}) {
    text << (dims == &problem.dims ? ", dims" : ", batch");
    for (const Dim& dim : *dims)
      text << ' ' << dim.n << ':' << dim.in_stride << ':' << dim.out_stride;
  }
  return text.str();
}

}  // namespace fftlift::test
