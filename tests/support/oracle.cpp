#include "support/oracle.hpp"

#include <fftw3.h>

#include <functional>
#include <numeric>

namespace fftlift::test {
namespace {

std::size_t product(const std::vector<int>& n) {
  return std::accumulate(n.begin(), n.end(), std::size_t{1}, std::multiplies<>());
}

void execute_once(fftwl_plan plan) {
  fftwl_execute(plan);
  fftwl_destroy_plan(plan);
}

std::vector<Wide> complex_transform(int sign, const std::vector<int>& n, std::size_t batch,
                                    std::vector<Wide> data) {
  auto* const array = reinterpret_cast<fftwl_complex*>(data.data());
  const int distance = static_cast<int>(product(n));
  execute_once(fftwl_plan_many_dft(static_cast<int>(n.size()), n.data(), static_cast<int>(batch),
                                   array, nullptr, 1, distance, array, nullptr, 1, distance, sign,
                                   FFTW_ESTIMATE));
  return data;
}

std::vector<Wide> real_to_real(const std::vector<int>& n, std::size_t batch,
                               const std::vector<int>& kinds, std::vector<Wide> data) {
  std::vector<fftwl_r2r_kind> typed;
  typed.reserve(kinds.size());
  for (const int kind : kinds) typed.push_back(static_cast<fftwl_r2r_kind>(kind));
  auto* const reals = reinterpret_cast<long double*>(data.data());
  const int distance = 2 * static_cast<int>(product(n));
  execute_once(fftwl_plan_many_r2r(static_cast<int>(n.size()), n.data(), static_cast<int>(batch),
                                   reals, nullptr, 2, distance, reals, nullptr, 2, distance,
                                   typed.data(), FFTW_ESTIMATE));
  return data;
}

}  // namespace

std::size_t mirror_row(const std::vector<int>& n, std::size_t row) {
  std::size_t mirror = 0;
  std::size_t inside = 1;
  for (std::size_t d = n.size() - 1; d-- > 0;) {
    const auto length = static_cast<std::size_t>(n[d]);
    mirror += (length - row / inside % length) % length * inside;
    inside *= length;
  }
  return row / inside * inside + mirror;
}

std::vector<Wide> exact_transform(Kind kind, int sign, const std::vector<int>& n, std::size_t batch,
                                  const std::vector<int>& r2r_kinds,
                                  const std::vector<Wide>& input) {
  if (n.empty() || batch == 0) return input;
  if (kind == Kind::r2r) return real_to_real(n, batch, r2r_kinds, input);
  if (kind == Kind::c2c) return complex_transform(sign, n, batch, input);

  const auto width = static_cast<std::size_t>(n.back());
  const std::size_t half = width / 2 + 1;
  const std::size_t rows = batch * product(n) / width;
  if (kind == Kind::r2c) {
    const std::vector<Wide> full = complex_transform(FFTW_FORWARD, n, batch, input);
    std::vector<Wide> cut(rows * half);
    for (std::size_t i = 0; i < cut.size(); ++i) cut[i] = full[i / half * width + i % half];
    return cut;
  }
  std::vector<Wide> full(rows * width);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t mirror = mirror_row(n, row);
    for (std::size_t k = 0; k < width; ++k) {
      full[row * width + k] =
          k < half ? input[row * half + k] : std::conj(input[mirror * half + width - k]);
    }
  }
  full = complex_transform(FFTW_BACKWARD, n, batch, std::move(full));
  for (Wide& value : full) value = value.real();
  return full;
}

}  // namespace fftlift::test
