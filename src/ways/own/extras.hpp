#pragma once

#include "layout/placement.hpp"
#include "problem/problem.hpp"
#include "ways/own/fftw.hpp"

namespace fftlift {

// What a problem asks beyond FFTW's plan for it: a scale, and an input that stays as it is. It is
// not for split arrays.
class Extras {
 public:
  static bool are_needed(const Problem& problem) {
    return problem.scale != 1 || copies_input(problem);
  }

  explicit Extras(const Problem& problem) : problem_(problem), footprint_(problem) {}

  // Throws Error.
  void execute(const Fftw& fftw, FftwPlan plan, const Arrays& arrays) const;

 private:
  static bool copies_input(const Problem& problem) {
    return problem.keeps_input && problem.kind == Kind::c2r;
  }

  const Problem problem_;
  const Footprint footprint_;
};

}  // namespace fftlift
