#pragma once

#include <memory>

#include "solvers/contact/kernels.hpp"
#include "solvers/contact/model.hpp"
#include "solvers/driver.hpp"

namespace fftlift::contact {

// The influence A and its preconditioner M, as convolutions on one executor.
class Operators {
 public:
  Operators(const Model& model, Executor& executor, const SolverContext& context);

  void influence(double* in, double* out) { apply(influence_, in, out); }
  void precondition(double* in, double* out) { apply(preconditioner_, in, out); }

 private:
  void set_up_bounded(const Model& model, Executor& executor);
  void set_up_periodic(const Model& model, Executor& executor);
  std::unique_ptr<ConvolutionMethod> method_for(const Convolution& convolution,
                                                Executor& executor) const {
    return context_.make_convolution_method(convolution, executor, context_.engine);
  }
  void apply(const Memory& spectrum, double* in, double* out);

  const SolverContext& context_;
  const Extents extents_;
  const AxisOrder order_;
  std::unique_ptr<ConvolutionMethod> method_;
  Memory influence_;
  Memory preconditioner_;
  Memory scratch_;
};

}  // namespace fftlift::contact
