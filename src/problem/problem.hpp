#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace fftlift {

enum class Precision : std::uint8_t { f32, f64 };
enum class Kind : std::uint8_t { c2c, r2c, c2r, r2r };

// These follow FFTW's numbering.
enum class R2r : std::uint8_t {
  r2hc,
  hc2r,
  dht,
  redft00,
  redft01,
  redft10,
  redft11,
  rodft00,
  rodft01,
  rodft10,
  rodft11
};
constexpr int r2r_count = static_cast<int>(R2r::rodft11) + 1;

const char* name_of(R2r kind);
const char* name_of(Precision precision);
const char* name_of(Kind kind);

constexpr int forward_sign = -1;
constexpr int backward_sign = 1;

constexpr std::size_t real_bytes(Precision precision) {
  return precision == Precision::f64 ? sizeof(double) : sizeof(float);
}
template <class Real>
constexpr Precision precision_of = sizeof(Real) == sizeof(double) ? Precision::f64 : Precision::f32;
// Calls `work` with a zero of this precision's type.
template <class Work>
auto with_real(Precision precision, Work work) {
  return precision == Precision::f64 ? work(0.0) : work(0.0F);
}

// Makes a Made<float> or a Made<double>.
template <template <class> class Made, class Base, class... Arguments>
std::unique_ptr<Base> make_in(Precision precision, Arguments&&... arguments) {
  return with_real(precision, [&](auto real) -> std::unique_ptr<Base> {
    return std::make_unique<Made<decltype(real)>>(std::forward<Arguments>(arguments)...);
  });
}

constexpr bool has_complex_input(Kind kind) { return kind == Kind::c2c || kind == Kind::c2r; }
constexpr bool has_complex_output(Kind kind) { return kind == Kind::c2c || kind == Kind::r2c; }
constexpr bool has_half_spectrum(Kind kind) { return kind == Kind::r2c || kind == Kind::c2r; }

// Strides count elements of the array that they step through. The layout is that of fftw_iodim64.
struct Dim {
  std::ptrdiff_t n;
  std::ptrdiff_t in_stride;
  std::ptrdiff_t out_stride;
};
bool operator==(const Dim& a, const Dim& b);

// Any transform that FFTW can be asked for, without its addresses.
struct Problem {
  Precision precision = Precision::f64;
  Kind kind = Kind::c2c;
  int sign = forward_sign;
  // These are logical sizes. The last is the one that a half spectrum halves.
  std::vector<Dim> dims = {};
  std::vector<Dim> batch = {};
  std::vector<int> r2r_kinds = {};  // One for each of `dims`, in FFTW's numbering.
  bool split = false;               // Real and imaginary parts lie in separate arrays.
  bool in_place = false;

  // What DFTI asks beyond FFTW.
  double scale = 1;          // On the result.
  bool keeps_input = false;  // The input must survive, even where FFTW would overwrite it.
};
bool operator==(const Problem& a, const Problem& b);
std::size_t hash_of(const Problem& problem);

// Row-major and out of place, with the transforms of the batch one after the other.
Problem dense_problem(Precision precision, Kind kind, const std::vector<std::int64_t>& sizes,
                      std::int64_t batch = 1);

// Where a call's data is. The imaginary pointers serve split arrays only.
struct Arrays {
  void* in = nullptr;
  void* out = nullptr;
  void* in_imag = nullptr;
  void* out_imag = nullptr;
};

inline std::int64_t bytes_to_imaginary(const void* real, const void* imaginary) {
  if (imaginary == nullptr) return 0;
  return reinterpret_cast<std::intptr_t>(imaginary) - reinterpret_cast<std::intptr_t>(real);
}

// The same transform in one spelling, so that requests which differ only in form share their state.
Problem canonical(Problem problem);

// The product of the sizes, saturating.
std::int64_t count_of(const std::vector<Dim>& dims);

// Every point of every transform in the batch, saturating.
std::int64_t points_of(const Problem& problem);

// Returns a text such as "648x576", slowest size first.
std::string shape_text(const Problem& problem);

std::size_t input_element_bytes(const Problem& problem);
std::size_t output_element_bytes(const Problem& problem);
// Returns roughly the size of its input and output together.
std::size_t moved_bytes(const Problem& problem);

}  // namespace fftlift
