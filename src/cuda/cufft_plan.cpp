#include "cuda/cufft_plan.hpp"

#include <cufftXt.h>

#include <algorithm>
#include <array>

#include "base/numbers.hpp"
#include "device/spectrum_kernels.hpp"

namespace fftlift::cuda {
namespace {

cufftType type_of(const FftShape& shape) {
  const bool wide = shape.precision == Precision::f64;
  if (shape.kind == Kind::r2c) return wide ? CUFFT_D2Z : CUFFT_R2C;
  if (shape.kind == Kind::c2r) return wide ? CUFFT_Z2D : CUFFT_C2R;
  return wide ? CUFFT_Z2Z : CUFFT_C2C;
}

bool needs_bluestein(std::int64_t n) {
  for (std::int64_t factor = 2; factor <= 127; ++factor) {
    while (n % factor == 0) n /= factor;
  }
  return n > 1;
}

// Where cuFFT cannot halve a real row, it may transform two rows as one complex row. Across a
// batch, that would let one transform's NaN, or its rounding errors, into another of a far smaller
// scale.
bool may_mix_transforms(const FftShape& shape) {
  const std::int64_t n = shape.n[shape.rank - 1];
  return has_half_spectrum(shape.kind) && shape.batch > 1 && !shape.may_mix &&
         (n % 2 == 1 || needs_bluestein(n));
}

// cuFFT's 64-bit plans want small prime factors, and an even last length if they are real.
bool is_too_large(const FftShape& shape) {
  std::int64_t points = shape.batch;
  for (int d = 0; d < shape.rank; ++d) points *= shape.n[d];
  return points > INT32_MAX &&
         (std::any_of(shape.n, shape.n + shape.rank, needs_bluestein) ||
          (has_half_spectrum(shape.kind) && shape.n[shape.rank - 1] % 2 == 1));
}

}  // namespace

// Padded rows are cuFFT's basic layout for a real transform in place.
bool CufftPlan::pads_in_place(const FftShape& shape) { return !may_mix_transforms(shape); }

// cuFFT does not say what a plan keeps, and free memory moves with other processes too. So this is
// an estimate from above: its kernels, and twiddle or chirp tables for each dimension.
std::size_t CufftPlan::held_bytes(const FftShape& shape) {
  if (is_too_large(shape)) return SIZE_MAX;
  std::size_t bytes = mebibyte;
  for (int d = 0; d < shape.rank; ++d) {
    const std::size_t tables = needs_bluestein(shape.n[d]) ? 8 : 1;
    bytes += tables * static_cast<std::size_t>(shape.n[d]) * 2 * real_bytes(shape.precision);
  }
  return bytes;
}

CufftPlan::CufftPlan(const Context& context) : context_(context) {
  context_.run("cufftCreate", [&] { return cufftCreate(&handle_); });
}

CufftPlan::CufftPlan(const Context& context, const FftShape& shape) : CufftPlan(context) {
  shape_ = shape;
  FftShape planned = shape;
  if (may_mix_transforms(shape)) {
    planned.kind = Kind::c2c;
    complex_bytes_ = round_up<std::size_t>(planned.input_bytes(), 256);
  }
  std::array<long long, FftShape::max_rank> n{};
  std::copy_n(shape.n, shape.rank, n.begin());
  const Context::Scope scope(context_);
  check(cufftSetAutoAllocation(handle_, 0), "cufftSetAutoAllocation");
  check(cufftMakePlanMany64(handle_, shape.rank, n.data(), nullptr, 1, 0, nullptr, 1, 0,
                            type_of(planned), shape.batch, &cufft_work_bytes_),
        "cufftMakePlanMany64");
}

CufftPlan::~CufftPlan() {
  context_.run_unchecked([&] { return cufftDestroy(handle_); });
}

void CufftPlan::queue(Stream& stream, int sign, std::byte* in, std::byte* out, std::byte* work) {
  const Context::Scope scope(context_);
  check(cufftSetStream(handle_, handle_of(stream)), "cufftSetStream");
  if (cufft_work_bytes_ > 0)
    check(cufftSetWorkArea(handle_, work + complex_bytes_), "cufftSetWorkArea");
  const auto transform = [&](void* from, void* to) {
    check(cufftXtExec(handle_, from, to, sign == forward_sign ? CUFFT_FORWARD : CUFFT_INVERSE),
          "cufftXtExec");
  };
  if (complex_bytes_ == 0) return transform(in, out);
  with_real(shape_.precision, [&](auto real) {
    using Real = decltype(real);
    auto* const full = reinterpret_cast<Complex<Real>*>(work);
    stream.launch(SpectrumKernels::of(Widen<Real>{shape_, reinterpret_cast<Real*>(in), full}));
    transform(full, full);
    stream.launch(SpectrumKernels::of(Narrow<Real>{shape_, full, reinterpret_cast<Real*>(out)}));
  });
}

}  // namespace fftlift::cuda
