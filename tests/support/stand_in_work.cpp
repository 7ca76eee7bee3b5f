#include "support/stand_in_work.hpp"

#include <cstring>

#include "support/oracle.hpp"

namespace fftlift::test {
namespace {

bool is_hermitian(const std::vector<int>& n, const std::vector<Wide>& spectrum) {
  const auto half = static_cast<std::size_t>(n.back()) / 2 + 1;
  const std::size_t last_plane = n.back() % 2 == 0 ? half - 1 : 0;
  for (std::size_t row = 0; row < spectrum.size() / half; ++row) {
    for (const std::size_t k : {std::size_t{0}, last_plane}) {
      const Wide mirrored = spectrum[mirror_row(n, row) * half + k];
      if (std::abs(spectrum[row * half + k] - std::conj(mirrored)) > 0) return false;
    }
  }
  return true;
}

template <class Real>
void transform(const FftShape& shape, int sign, const std::byte* in_bytes, std::byte* out_bytes) {
  const auto* in = reinterpret_cast<const Real*>(in_bytes);
  const std::size_t in_parts = has_complex_input(shape.kind) ? 2 : 1;
  std::vector<Wide> input(shape.input_bytes() / sizeof(Real) / in_parts);
  for (Wide& value : input) {
    value = {in[0], in_parts == 2 ? in[1] : 0};
    in += in_parts;
  }
  const std::vector<int> n(shape.n, shape.n + shape.rank);
  if (shape.kind == Kind::c2r && !is_hermitian(n, input)) {
    return poison(out_bytes, shape.output_bytes());
  }
  auto* out = reinterpret_cast<Real*>(out_bytes);
  const auto batch = static_cast<std::size_t>(shape.batch);
  for (const Wide& value : exact_transform(shape.kind, sign, n, batch, {}, input)) {
    *out++ = static_cast<Real>(value.real());
    if (has_complex_output(shape.kind)) *out++ = static_cast<Real>(value.imag());
  }
}

}  // namespace

void poison(std::byte* memory, std::size_t bytes) { std::memset(memory, 0xff, bytes); }

void host_transform(const FftShape& shape, int sign, const std::byte* in, std::byte* out) {
  if (shape.precision == Precision::f64) return transform<double>(shape, sign, in, out);
  transform<float>(shape, sign, in, out);
}

}  // namespace fftlift::test
