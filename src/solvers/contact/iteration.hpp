#pragma once

#include <array>
#include <memory>

#include "solvers/contact/operators.hpp"

namespace fftlift::contact {

// Vollebregt's bound-constrained conjugate gradients, on any executor.
class Iteration final : public Resource {
 public:
  struct Start {
    const double* gap;
    double lowest_gap;
    bool force_given;
    double load;
    const double* pressure;  // Null for a cold start.
  };

  Iteration(const Model& model, Executor& executor, const SolverContext& context);

  void begin(const Start& start);
  const Scalars& step();
  void read(double* pressure, double* displacement);

 private:
  template <class Body>
  void run() {
    executor_.launch(Kernels::of(Body{state_}));
  }

  Scalars first_scalars(const Start& start) const;
  void precondition();
  void evaluate_gap();

  const Model& model_;
  Executor& executor_;
  Operators operators_;
  Memory arrays_;
  double* gap_ = nullptr;
  State state_{};
  Scalars scalars_{};
  bool preconditioned_ = false;
  // With the approach given, and the force.
  std::array<std::unique_ptr<Recording>, 2> begin_, step_;
  std::unique_ptr<Recording> begin_from_force_, precondition_;
};

}  // namespace fftlift::contact
