#include "bench/workload.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <random>

#include "bench/fftw_contender.hpp"

namespace fftlift::bench {
namespace {

float scale_of(std::size_t call) {
  constexpr std::array<float, 7> scales{1, -2, 4, -1, 0.5, 2, -0.5};
  return scales.at(call % scales.size());
}

// It transforms out of place, whatever the case says.
Memory transformed(void* fftw, Case benchmark, const Memory& input) {
  benchmark.in_place = benchmark.replan = false;
  benchmark.sign = forward_sign;
  const FftShape& shape = benchmark.shape;
  const Memory copy = allocate_plainly(shape.input_bytes());
  std::memcpy(copy.get(), input.get(), shape.input_bytes());
  Memory output = allocate_plainly(shape.output_bytes());
  FftwContender(fftw, benchmark, flag::estimate, [] {}).transform(copy.get(), output.get());
  return output;
}

// Only a Hermitian spectrum has the same c2r in every library.
Memory input_for(void* fftw, Case benchmark) {
  FftShape& shape = benchmark.shape;
  if (shape.kind != Kind::c2r) return noise(shape.precision, shape.input_bytes());
  shape.kind = Kind::r2c;
  return transformed(fftw, benchmark, noise(shape.precision, shape.input_bytes()));
}

}  // namespace

Memory noise(Precision precision, std::size_t bytes) {
  Memory memory = allocate_plainly(bytes);
  with_real(precision, [&](auto real) {
    const std::size_t count = bytes / sizeof real;
    using Real = decltype(real);
    std::minstd_rand random(1);
    auto* const values = reinterpret_cast<Real*>(memory.get());
    for (std::size_t i = 0; i < count; ++i)
      values[i] = static_cast<Real>(random()) / Real{1 << 30} - 1;
  });
  return memory;
}

Workload::Workload(const Case& benchmark, void* fftw)
    : case_(benchmark),
      input_(input_for(fftw, benchmark)),
      answer_(transformed(fftw, benchmark, input_)) {}

Workload::Workload(const Case& benchmark)
    : case_(benchmark),
      input_(noise(benchmark.shape.precision, benchmark.input_bytes())),
      answer_(noise(benchmark.shape.precision, benchmark.output_bytes())) {}

Workload::Workload(const Case& benchmark, Contender& reference) : Workload(benchmark) {
  reference.transform(input_.get(), answer_.get());
}

void Workload::write_input(void* in, std::size_t call) const {
  with_real(case_.shape.precision, [&](auto real) {
    const std::size_t count = case_.input_bytes() / sizeof real;
    using Real = decltype(real);
    const auto* const from = reinterpret_cast<const Real*>(input_.get());
    const Real scale = scale_of(call);
    for (std::size_t i = 0; i < count; ++i) static_cast<Real*>(in)[i] = from[i] * scale;
  });
}

double Workload::error(const void* out, std::size_t call) const {
  return with_real(case_.shape.precision, [&](auto real) {
    const std::size_t count = case_.output_bytes() / sizeof real;
    using Real = decltype(real);
    const auto* const answer = reinterpret_cast<const Real*>(answer_.get());
    const double scale = scale_of(call);
    double error = 0;
    double size = 0;
#pragma omp simd reduction(+ : error, size)
    for (std::size_t i = 0; i < count; ++i) {
      const double expected = answer[i] * scale;
      const double difference = static_cast<const Real*>(out)[i] - expected;
      error += difference * difference;
      size += expected * expected;
    }
    return std::sqrt(error / size);
  });
}

double Workload::tolerance() const {
  return case_.shape.precision == Precision::f64 ? 4e-15 : 2e-6;
}

}  // namespace fftlift::bench
