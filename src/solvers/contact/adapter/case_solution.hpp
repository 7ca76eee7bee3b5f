#pragma once

#include <vector>

#include "solvers/contact/adapter/plain.hpp"
#include "solvers/contact/adapter/window.hpp"
#include "solvers/contact/batch/batch.hpp"

namespace fftlift::contact::adapter {

// fftlift's answer to a case that why_not has let through. CONTACT's arrays stay as they are until
// `write`.
class CaseSolution {
 public:
  // Throws Error.
  CaseSolution(const Case& c, Batch& batch);

  bool touches() const { return force_ > 0; }
  // From the tractions that the case holds, relative to them, in the L2 norm.
  double difference(const Case& c) const;
  // CONTACT stops when a step is smaller than EPS, and can then be this far from the answer.
  static double allowed_difference(const Case& c) { return std::max(1000 * c.eps, 1e-7); }
  void write(Case& c) const;

 private:
  void solve_normal(const Case& c, Batch& batch);
  void solve_friction(const Case& c, Batch& batch);
  void write_friction(Case& c) const;
  void write_layer(Case& c) const;

  std::vector<double> pressure_;
  double approach_ = 0, force_ = 0;
  int normal_iterations_ = 0;

  Window window_;  // The arrays below cover this window.
  std::vector<double> traction_, slip_, flow_, yield_;
  std::vector<int> state_;
  fftlift_contact_result result_{};
  Vector creepage_{};
};

}  // namespace fftlift::contact::adapter
