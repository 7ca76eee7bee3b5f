#pragma once

#include <list>
#include <memory>

#include "solvers/contact/model.hpp"
#include "solvers/contact/stress/kernels.hpp"
#include "ways/executor.hpp"

namespace fftlift::contact {

// The responses at all elements of one plane after another, by convolutions on one executor.
class Planes {
 public:
  // `loads` is the number of grids of load.
  Planes(const Model& model, int loads, Executor& executor);

  int loads() const { return loads_; }
  // Writes the first `groups` of responses, a grid each. Only a periodic surface takes an offset.
  void compute(const Depth& depth, Vector offset, int groups, double* loads, double* responses);

 private:
  // A series of loads asks for the same depths again and again, so small spectra are kept.
  struct Kept {
    GroupAtDepth of;
    Memory spectra;
  };
  std::byte* spectra_for(const GroupAtDepth& group, Vector offset);
  void make_spectra(const GroupAtDepth& group, Vector offset, std::byte* spectra);

  const Model& model_;
  Executor& executor_;
  const int loads_;
  const Extents extents_, kernel_sizes_;
  const AxisOrder order_;
  std::unique_ptr<ConvolutionMethod> method_;
  Memory spectra_, scratch_;
  Memory corners_, values_;  // Only a free surface needs these.
  Memory shifts_;            // For a periodic one.
  std::list<Kept> kept_;
};

}  // namespace fftlift::contact
