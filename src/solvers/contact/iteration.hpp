#pragma once

#include <array>
#include <memory>

#include "solvers/contact/operators.hpp"

namespace fftlift::contact {

// Vollebregt's bound-constrained conjugate gradients, on either executor.
class Iteration final : public Resource {
 public:
  struct Start {
    const double* gap;
    double lowest_gap;
    bool force_given;
    double load;
    const double* pressure;  // Null for a cold start.
  };

  Iteration(const Model& model, std::unique_ptr<Executor> executor);

  void begin(const Start& start);
  const Scalars& step();
  void read(double* pressure, double* displacement);

 private:
  Scalars first_scalars(const Start& start) const;
  void precondition();
  void evaluate_gap();

  const Model& model_;
  const std::unique_ptr<Executor> executor_;
  Operators operators_;
  Memory arrays_;
  double* gap_ = nullptr;
  State state_{};
  Scalars scalars_{};
  bool preconditioned_ = false;
  std::array<std::unique_ptr<Recording>, 2> begin_,
      step_;  // With the approach given, and the force.
  std::unique_ptr<Recording> begin_from_force_, precondition_;
};

}  // namespace fftlift::contact
