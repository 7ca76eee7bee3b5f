#pragma once

#include <cstddef>
#include <utility>
#include <variant>
#include <vector>

#include "base/complex.hpp"
#include "problem/problem.hpp"
#include "ways/own/fftw.hpp"

namespace fftlift {

// A small real 2-D transform as a complex one of half the width. FFTW has vector code only for
// those, and the pass that turns one into the other also scales, and spares the input.
class HalvedReal {
 public:
  static bool suits(const Problem& problem);

  explicit HalvedReal(const Problem& problem);

  // For the rows and for the columns. The caller owns them. It does not touch the arrays.
  std::pair<FftwPlan, FftwPlan> plan(const Fftw& fftw, const Arrays& arrays, unsigned flags) const;
  // Throws Error.
  void execute(const Fftw& fftw, FftwPlan rows, FftwPlan columns, const Arrays& arrays) const;

 private:
  template <class Real>
  using Twiddles = std::vector<Complex<Real>>;

  template <class Real>
  void execute(const Fftw& fftw, FftwPlan rows, FftwPlan columns, const Arrays& arrays,
               const Twiddles<Real>& twiddles) const;

  const Problem problem_;
  const std::ptrdiff_t rows_;
  const std::ptrdiff_t half_;
  std::variant<Twiddles<double>, Twiddles<float>> twiddles_;
};

}  // namespace fftlift
