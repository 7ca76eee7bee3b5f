#pragma once

#include <map>
#include <memory>

#include "solvers/contact/operators.hpp"

namespace fftlift::contact {

// The phases of one solve after another, on any executor, with a kernel for each body.
class Iteration final : public Resource {
 public:
  Iteration(const Model& model, Executor& executor);

  void begin(const Task& task);
  Scalars perform(Phase phase);
  void read(const Task& task, const Fields& outputs);

  // Phases calls the members that follow.
  template <class Body>
  void run() {
    executor_.launch(Kernels::of(body_on<Body>(state_)));
  }
  void apply(Operator which, double* in, double* out) { operators_.apply(which, in, out); }

 private:
  Memory place(void (*in_arena)(State&, Arena&));
  void lead_in(LeadIn which);
  std::unique_ptr<Recording>& recording_of(Phase phase);

  const Model& model_;
  Executor& executor_;
  Operators operators_;
  State state_{};
  Memory normal_arrays_, friction_arrays_, law_arrays_;
  LeadIn led_in_ = LeadIn::none;
  std::map<LeadIn, std::unique_ptr<Recording>> lead_ins_;
  std::map<std::pair<Phase, std::array<char, sizeof(Variant)>>, std::unique_ptr<Recording>>
      recordings_;
};

}  // namespace fftlift::contact
