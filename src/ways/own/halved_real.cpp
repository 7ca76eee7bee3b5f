#include "ways/own/composed_plans.hpp"

#include <array>
#include <cmath>
#include <vector>

#include "base/complex.hpp"
#include "base/host_memory.hpp"
#include "base/numbers.hpp"

namespace fftlift {
namespace {

constexpr std::int64_t most_halved_points =
    1 << 14;  // Beyond this length, the two scratch arrays leave the cache.

template <class Real>
std::vector<Complex<Real>> halving_twiddles(std::ptrdiff_t half, int sign, double factor) {
  std::vector<Complex<Real>> twiddles;
  for (std::ptrdiff_t k = 0; k <= half; ++k) {
    const long double angle = 3.14159265358979323846264338327950288L * k / half;
    twiddles.push_back({static_cast<Real>(-factor * std::sin(angle)),
                        static_cast<Real>(sign * factor * std::cos(angle))});
  }
  return twiddles;
}

// Rows of complex numbers that need be aligned only as reals.
template <class Real>
struct ComplexRows {
  Real* first;
  std::ptrdiff_t pitch;

  Real* operator[](std::ptrdiff_t row) const { return first + 2 * row * pitch; }
};

template <class Real>
Complex<Real> element_of(const Real* row, std::ptrdiff_t k) {
  return {row[2 * k], row[2 * k + 1]};
}

template <class Real>
void set_element(Real* row, std::ptrdiff_t k, Complex<Real> value) {
  row[2 * k] = value.re;
  row[2 * k + 1] = value.im;
}

// Each element meets the one opposite. The same sums serve both directions.
template <class Real>
void join_opposites(ComplexRows<Real> from, ComplexRows<Real> to, std::ptrdiff_t rows,
                    const std::vector<Complex<Real>>& twiddles, Real factor) {
  const auto half = static_cast<std::ptrdiff_t>(twiddles.size()) - 1;
  const Complex<Real>* const turn = twiddles.data();
  for (std::ptrdiff_t row = 0; 2 * row <= rows; ++row) {
    const std::ptrdiff_t mirror = row == 0 ? 0 : rows - row;
    const std::ptrdiff_t end = row == mirror ? half / 2 + 1 : half + 1;
    for (std::ptrdiff_t k = 0; k < end; ++k) {
      const Complex<Real> a = element_of(from[row], k);
      const Complex<Real> b = conjugate(element_of(from[mirror], half - k));
      const Complex<Real> even = (a + b) * factor;
      const Complex<Real> odd = (a - b) * turn[k];
      set_element(to[row], k, even + odd);
      set_element(to[mirror], half - k, conjugate(even - odd));
    }
  }
}

template <class Real>
class HalvedPlan final : public OwnPlan {
 public:
  HalvedPlan(Problem problem, std::unique_ptr<OwnPlan> rows, std::unique_ptr<OwnPlan> columns)
      : OwnPlan(rows->library),
        problem_(std::move(problem)),
        row_plan_(std::move(rows)),
        column_plan_(std::move(columns)) {}

  void execute(const Arrays& arrays) const override {
    const auto bytes = round_up<std::size_t>(
        static_cast<std::size_t>(rows_ * (half_ + 1)) * sizeof(Complex<Real>), 64);
    const Memory scratch = allocate_on_host(2 * bytes);
    std::byte* const between = scratch.get() + bytes;
    const ComplexRows<Real> halved{reinterpret_cast<Real*>(scratch.get()), half_ + 1};
    const auto scale = static_cast<Real>(problem_.scale);

    if (problem_.kind == Kind::r2c) {
      row_plan_->execute({arrays.in, between});
      column_plan_->execute({between, halved.first});
      for (std::ptrdiff_t row = 0; row < rows_; ++row)
        set_element(halved[row], half_, element_of(halved[row], 0));
      return join_opposites<Real>(halved,
                                  {static_cast<Real*>(arrays.out), problem_.dims[0].out_stride},
                                  rows_, twiddles_, scale / 2);
    }

    const ComplexRows<Real> spectrum{static_cast<Real*>(arrays.in), problem_.dims[0].in_stride};
    join_opposites(spectrum, halved, rows_, twiddles_, scale);
    // As in FFTW, only the Hermitian part of the first and last columns counts.
    for (std::ptrdiff_t row = 0; row < rows_; ++row) {
      const Real* const mirror = spectrum[row == 0 ? 0 : rows_ - row];
      const auto first =
          (element_of(spectrum[row], 0) + conjugate(element_of(mirror, 0))) * (scale / 2);
      const auto last =
          (element_of(spectrum[row], half_) + conjugate(element_of(mirror, half_))) * (scale / 2);
      set_element(halved[row], 0, first + last + times_i(first - last));
    }
    column_plan_->execute({halved.first, between});
    row_plan_->execute({between, arrays.out});
  }

 private:
  const Problem problem_;
  const std::unique_ptr<OwnPlan> row_plan_, column_plan_;
  const std::ptrdiff_t rows_ = problem_.dims[0].n;
  const std::ptrdiff_t half_ = problem_.dims[1].n / 2;
  const std::vector<Complex<Real>> twiddles_ = halving_twiddles<Real>(
      half_, problem_.sign, problem_.kind == Kind::r2c ? problem_.scale / 2 : problem_.scale);
};

}  // namespace

bool suits_halving(const Problem& problem) {
  if (!problem.keeps_input || !has_half_spectrum(problem.kind) || problem.dims.size() != 2 ||
      !problem.batch.empty() || points_of(problem) > most_halved_points) {
    return false;
  }
  const Dim& outer = problem.dims[0];
  const Dim& inner = problem.dims[1];
  return inner.n % 2 == 0 && inner.in_stride == 1 && inner.out_stride == 1 &&
         (problem.kind == Kind::r2c ? outer.in_stride : outer.out_stride) % 2 == 0;
}

std::unique_ptr<OwnPlan> plan_halved(OwnLibrary& library, const Problem& problem,
                                     const Arrays& arrays, unsigned flags) {
  alignas(64) static std::array<std::byte, 128> untouched;
  const bool forward = problem.kind == Kind::r2c;
  const Dim& outer = problem.dims[0];
  const std::ptrdiff_t half = problem.dims[1].n / 2;
  const std::ptrdiff_t pitch = half + 1;
  const auto plan_lines = [&](Dim along, Dim across, const Arrays& on, unsigned how) {
    return library.plan({problem.precision, Kind::c2c, problem.sign, {along}, {across}}, on, how);
  };
  auto rows = forward ? plan_lines({half, 1, 1}, {outer.n, outer.in_stride / 2, pitch},
                                   {arrays.in, untouched.data()}, flags)
                      : plan_lines({half, 1, 1}, {outer.n, pitch, outer.out_stride / 2},
                                   {untouched.data(), arrays.out}, flags);
  auto columns = plan_lines({outer.n, pitch, pitch}, {half, 1, 1},
                            {untouched.data(), untouched.data() + 64}, flag::estimate);
  if (!rows || !columns) return nullptr;
  return make_in<HalvedPlan, OwnPlan>(problem.precision, problem, std::move(rows),
                                      std::move(columns));
}

}  // namespace fftlift
