// The convolutions of a contact solve: the compliance, and the preconditioner of the normal
// problem.
//
// The preconditioner inverts the kernel on a periodic grid of twice the size, rounded up to a
// length that the fused kernels take. CONTACT uses exactly twice. The iterations hardly differ, and
// set-up is spared a cuFFT plan for an awkward size. On a periodic surface with the approach given,
// it also weighs a uniform pressure by the size of the holes in the contact area, which keeps the
// iterations near 20 up to full contact.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "solvers/contact/kernels.hpp"
#include "solvers/contact/task.hpp"
#include "ways/executor.hpp"

namespace fftlift::contact {

// A grid and a kernel with its centre at half of its sizes, or at 0.
Convolution convolution_of(const Extents& grid, bool periodic, const Extents& kernel, bool centred);

// A solve's convolutions on one executor.
class Operators {
 public:
  // Sets up the compliance and the preconditioner of the normal problem.
  Operators(const Model& model, Executor& executor);

  // Sets up the others that a task needs, unless an earlier one has.
  void provide_for(const Task& task);
  void apply(Operator which, double* in, double* out);

 private:
  void set_up_bounded(const Model& model, Executor& executor);
  void set_up_periodic(const Model& model, Executor& executor);

  // A method, and the scratch that its spectra share.
  struct Method {
    std::unique_ptr<ConvolutionMethod> method;
    Memory scratch;
  };
  struct Spectrum {
    Memory memory;  // It never moves, since recordings hold its address.
    std::optional<FrictionKernel> from;
  };
  Spectrum& spectrum(Operator which) { return spectra_.at(static_cast<std::size_t>(which)); }

  const Model& model_;
  Executor& executor_;
  const Extents extents_;
  const AxisOrder order_;
  Method scalar_, vector_;
  std::array<Spectrum, operator_count> spectra_;
};

}  // namespace fftlift::contact
