#include "convolve/from_spectrum.hpp"

#include <string>

#include "base/error.hpp"

namespace fftlift {

Convolution with_kernel_of_spectrum(Convolution grid, const Extents& lengths) {
  if (!grid.complex) reject_argument("only a complex convolver takes its kernel as a spectrum");
  for (std::size_t a = 0; a < lengths.size(); ++a) {
    Convolution::Axis& axis = grid.axes[a];
    if (axis.periodic ? lengths[a] != axis.n : lengths[a] < axis.n) {
      reject_argument("the spectrum has " + std::to_string(lengths[a]) + " frequencies for a " +
                      (axis.periodic ? "periodic" : "padded") + " axis of " +
                      std::to_string(axis.n) + ", which needs " +
                      (axis.periodic ? "exactly" : "at least") + " as many");
    }
    axis.kernel_n = axis.periodic ? axis.n : 2 * axis.n - 1;
    axis.centre = axis.periodic ? 0 : axis.n - 1;
  }
  return grid;
}

Memory kernel_of_spectrum(const Convolution& convolution, const Extents& lengths,
                          std::byte* spectra, const Engine& engine) {
  const std::size_t bytes = convolution.element_bytes();
  const std::size_t period_bytes = static_cast<std::size_t>(volume_of(lengths)) * bytes;
  require_host_memory(convolution.kernel_bytes(), "a copy of the kernel");
  Memory kernel = allocate_on_host(convolution.kernel_bytes());
  Problem inverse =
      dense_problem(convolution.precision, Kind::c2c, {lengths.rbegin(), lengths.rend()});
  inverse.sign = backward_sign;

  with_real(convolution.precision, [&](auto real) {
    using Value = Complex<decltype(real)>;
    const auto scale = static_cast<decltype(real)>(1 / static_cast<double>(volume_of(lengths)));
    const auto wrapped = [&](std::size_t a, std::int64_t i) {
      return (i - convolution.axes[a].centre + lengths[a]) % lengths[a];
    };
    auto* to = reinterpret_cast<Value*>(kernel.get());
    for (int pair = 0; pair < convolution.pairs(); ++pair, spectra += period_bytes) {
      engine.transform_without_library(inverse, spectra);
      for (std::int64_t z = 0; z < convolution.axes[2].kernel_n; ++z) {
        for (std::int64_t y = 0; y < convolution.axes[1].kernel_n; ++y) {
          const Value* const row = reinterpret_cast<Value*>(spectra) +
                                   (wrapped(2, z) * lengths[1] + wrapped(1, y)) * lengths[0];
          for (std::int64_t x = 0; x < convolution.axes[0].kernel_n; ++x)
            *to++ = row[wrapped(0, x)] * scale;
        }
      }
    }
  });
  return kernel;
}

}  // namespace fftlift
