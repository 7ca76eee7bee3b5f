#include "cuda/launch.cuh"
#include "solvers/acoustics/kernels.hpp"
#include "solvers/contact/kernels.hpp"
#include "solvers/contact/stress/kernels.hpp"
#include "solvers/five_point/solve_kernels.hpp"

namespace fftlift {

const bool has_solver_kernels = cuda::compile(contact::Kernels{}, contact::StressKernels{},
                                              rrb::Kernels{}, acoustic::Kernels{});

}  // namespace fftlift
