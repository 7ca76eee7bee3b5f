#pragma once

#include <algorithm>
#include <cmath>

#include "fftlift/five_point.h"

namespace fftlift::rrb {

// The recurrence's residual says when to look at the true one, and that says whether x is right.
// The first is ruled by the rows with the largest entries, so iterations go on in rounds, each from
// the true residual, until the error at every point is small too.
//
// Where couplings differ by more than a thousand, the preconditioner may overlook errors by as much
// again. A last round of that depth must then leave x as it is, or two if none is so deep.
class StoppingRule {
 public:
  enum class Verdict { right, go_on, stuck };

  StoppingRule(const fftlift_five_point_control& control, int method, bool in_double,
               double contrast)
      // Beyond what rounding allows, the recurrence would only run into underflow.
      : tolerance_(control.fixed_iterations != 0 ? (in_double ? 1e-18 : 1e-10) : control.tolerance),
        // A diagonal's norm promises much less about the error.
        most_error_(std::max(tolerance_ * (method == FFTLIFT_METHOD_RRB ? 10 : 1000),
                             in_double ? 1e-10 : 1e-5)),
        // Rounding x itself leaves a residual that grows with the grid.
        most_residual_(std::max(10 * tolerance_, in_double ? 1e-6 : 1e-2)),
        deepest_round_(in_double ? 1e-12 : 1e-6),
        confirming_round_(std::max(1e3 / contrast, deepest_round_)),
        confirmations_(method == FFTLIFT_METHOD_JACOBI || contrast <= 1e3 ? 0
                       : confirming_round_ > deepest_round_               ? 1
                                                                          : 2) {}

  // The relative residual at which this round ends.
  double enough() const { return enough_; }
  // Returns the error on which the last verdict was based.
  double error() const { return error_; }

  // `change` is what the round did to x.
  Verdict judge(double true_residual, double error, double change) {
    const bool looks_right = true_residual <= most_residual_ && error <= most_error_;
    error_ = is_confirming_ ? std::max(error, change) : error;
    confirmed_ = looks_right && is_confirming_ && change <= most_error_ ? confirmed_ + 1 : 0;
    if (looks_right && confirmed_ >= confirmations_) return Verdict::right;
    const double excess = std::max(true_residual / most_residual_, error_ / most_error_);
    const bool gained = excess < least_excess_ / 2;
    least_excess_ = gained && excess > 1 ? excess : least_excess_;
    rounds_without_gain_ = gained ? 0 : rounds_without_gain_ + 1;
    // The error falls with the residual, so the next round aims at half of what is allowed.
    double depth = gained ? std::clamp(0.5 / excess, deepest_round_, 0.1) : deepest_round_;
    is_confirming_ = is_confirming_ || looks_right;
    if (is_confirming_) depth = std::min(depth, confirming_round_);
    enough_ = std::min(tolerance_, true_residual * depth);
    return rounds_without_gain_ < 4 ? Verdict::go_on : Verdict::stuck;
  }

 private:
  const double tolerance_, most_error_, most_residual_, deepest_round_, confirming_round_;
  const int confirmations_;
  int confirmed_ = 0;
  double enough_ = tolerance_;
  double error_ = 1;
  double least_excess_ = HUGE_VAL;
  int rounds_without_gain_ = 0;
  bool is_confirming_ = false;
};

}  // namespace fftlift::rrb
