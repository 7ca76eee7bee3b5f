// The twiddles between the two passes of a line that is folded into a matrix.
#pragma once

#include <vector>

#include "fft/line_steps.hpp"
#include "fft/roots.hpp"

namespace fftlift {

template <class Real>
class LaneTwiddles {
 public:
  // `roots` are those of the whole line, and outlive this. There are `lanes` lines at least.
  LaneTwiddles(const RootTables<double>& roots, std::ptrdiff_t step, std::ptrdiff_t frequencies,
               std::ptrdiff_t lanes, bool are_on_inputs = false) {
    for (std::ptrdiff_t k = 0; k < frequencies; ++k) {
      for (const auto part : {&Complex<double>::re, &Complex<double>::im}) {
        for (std::ptrdiff_t lane = 0; lane < lanes; ++lane)
          of_lanes_.push_back(static_cast<Real>(roots[step * lane * k].*part));
      }
    }
    table_ = {step,
              roots.shift,
              &roots.coarse[0].re,
              &roots.fine[0].re,
              of_lanes_.data(),
              static_cast<int>(frequencies),
              are_on_inputs};
  }
  LaneTwiddles(const LaneTwiddles&) = delete;
  LaneTwiddles& operator=(const LaneTwiddles&) = delete;

  const LineTwiddles<Real>& table() const { return table_; }

 private:
  std::vector<Real> of_lanes_;
  LineTwiddles<Real> table_;
};

}  // namespace fftlift
