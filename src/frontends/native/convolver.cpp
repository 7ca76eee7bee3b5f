#include "fftlift/convolver.h"

#include <algorithm>

#include "convolve/convolver.hpp"
#include "frontends/process.hpp"
#include "frontends/status.hpp"

struct fftlift_convolver : fftlift::GridConvolver {
  using GridConvolver::GridConvolver;
};

namespace fftlift {
namespace {

Convolution grid_of(const fftlift_convolver_options& options) {
  if (options.rank < 1 || options.rank > Convolution::max_rank) {
    reject_argument("a convolver's rank is 1 to 3, not " + std::to_string(options.rank));
  }
  if (options.precision < FFTLIFT_DOUBLE || options.precision > FFTLIFT_SINGLE_COMPLEX) {
    reject_argument(
        "the precision is neither FFTLIFT_DOUBLE nor FFTLIFT_SINGLE, with or without _COMPLEX");
  }
  Convolution grid;
  const bool wide =
      options.precision == FFTLIFT_DOUBLE || options.precision == FFTLIFT_DOUBLE_COMPLEX;
  grid.precision = wide ? Precision::f64 : Precision::f32;
  grid.complex = options.precision >= FFTLIFT_DOUBLE_COMPLEX;
  grid.rank = options.rank;
  for (int d = 0; d < options.rank; ++d) {
    grid.axes.at(static_cast<std::size_t>(options.rank - 1 - d)) = {options.n[d],
                                                                    options.periodic[d] != 0};
  }
  grid.inputs = options.inputs != 0 ? options.inputs : 1;
  grid.outputs = options.outputs != 0 ? options.outputs : 1;
  return grid;
}

Grid strided(const Convolution& sizes, const void* data, const std::int64_t* strides,
             int components) {
  Grid grid = dense_grid(const_cast<void*>(data), sizes.extents());
  if (strides == nullptr) return grid;
  if (components > 1) grid.component_stride = *strides++;
  std::reverse_copy(strides, strides + sizes.rank, grid.stride);
  return grid;
}

bool has_flag(unsigned flags, unsigned flag, unsigned other = 0) {
  if ((flags & ~(flag | other)) != 0) {
    reject_argument("this call does not know the flags " + std::to_string(flags));
  }
  return (flags & flag) != 0;
}

}  // namespace
}  // namespace fftlift

using namespace fftlift;

fftlift_status fftlift_convolver_create(fftlift_convolver** convolver,
                                        const fftlift_convolver_options* options) {
  return status_of([&] {
    *required(convolver, "the place for the convolver") = nullptr;
    const auto chosen = read_sized(options, "the options");
    *convolver =
        new fftlift_convolver(Process::get().engine, grid_of(chosen), wish_of(chosen.route));
  });
}

void fftlift_convolver_destroy(fftlift_convolver* convolver) { delete convolver; }

fftlift_status fftlift_convolver_set_kernel(fftlift_convolver* convolver, const void* kernel,
                                            const int64_t* shape, const int64_t* centre,
                                            unsigned flags) {
  return status_of([&] {
    const int rank = required(convolver, "the convolver")->grid().rank;
    required(shape, "the kernel's shape");
    GridConvolver::Kernel given{kernel,
                                {1, 1, 1},
                                {},
                                has_flag(flags, FFTLIFT_TRANSPOSED_BLOCKS, FFTLIFT_SPECTRUM),
                                (flags & FFTLIFT_SPECTRUM) != 0};
    if (given.is_spectrum && centre != nullptr) reject_argument("a spectrum takes no centre");
    for (int d = 0; d < rank; ++d) {
      const auto a = static_cast<std::size_t>(rank - 1 - d);
      given.shape.at(a) = shape[d];
      given.centre.at(a) = centre != nullptr ? centre[d] : shape[d] / 2;
    }
    convolver->set_kernel(given);
  });
}

fftlift_status fftlift_convolver_apply(fftlift_convolver* convolver, const void* in, void* out) {
  return fftlift_convolver_apply_strided(convolver, in, nullptr, out, nullptr, 0);
}

fftlift_status fftlift_convolver_apply_strided(fftlift_convolver* convolver, const void* in,
                                               const int64_t* in_strides, void* out,
                                               const int64_t* out_strides, unsigned flags) {
  return status_of([&] {
    const Convolution& sizes = required(convolver, "the convolver")->grid();
    convolver->apply(strided(sizes, in, in_strides, sizes.inputs),
                     strided(sizes, out, out_strides, sizes.outputs), has_flag(flags, FFTLIFT_ADD));
  });
}
