#include "cuda/kernels.hpp"

#include "cuda/launch.cuh"
#include "device/spectrum_kernels.hpp"

namespace fftlift::cuda {
namespace {

template <class Word>
struct CopyWord {
  std::byte* to;
  std::size_t to_pitch;
  const std::byte* from;
  std::size_t from_pitch;
  std::int64_t words_in_row;
  std::int64_t idle_threads;

  __device__ void operator()(std::int64_t i) const {
    i -= idle_threads;
    if (i < 0) return;
    const std::int64_t row = i / words_in_row;
    reinterpret_cast<Word*>(to + row * to_pitch)[i % words_in_row] =
        reinterpret_cast<const Word*>(from + row * from_pitch)[i % words_in_row];
  }
};

template <class Element, bool ToImage>
struct MoveElement {
  Reorder reorder;
  const void* from;
  void* to;

  __device__ void operator()(std::int64_t dense) const {
    const std::int64_t image = place_in_image(reorder, dense);
    static_cast<Element*>(to)[ToImage ? image : dense] =
        static_cast<const Element*>(from)[ToImage ? dense : image];
  }
};

template <bool ToImage>
cudaError_t launch_reorder(const Reorder& reorder, const void* from, void* to,
                           cudaStream_t stream) {
  switch (reorder.element_bytes) {
    case 4:
      return launch(reorder.elements, MoveElement<unsigned, ToImage>{reorder, from, to}, stream);
    case 8:
      return launch(reorder.elements, MoveElement<uint2, ToImage>{reorder, from, to}, stream);
    default:
      return launch(reorder.elements, MoveElement<uint4, ToImage>{reorder, from, to}, stream);
  }
}

template <class Real>
struct SymmetrizeRow {
  FftShape shape;
  void* spectrum;

  __device__ void operator()(std::int64_t row) const {
    symmetrize_row(shape, static_cast<Complex<Real>*>(spectrum), row);
  }
};

template <class Real, bool Widen>
struct ConvertPoint {
  FftShape shape;
  const void* from;
  void* to;

  __device__ void operator()(std::int64_t i) const {
    if constexpr (Widen) {
      widen_point(shape, static_cast<const Real*>(from), static_cast<Complex<Real>*>(to), i);
    } else {
      narrow_point(shape, static_cast<const Complex<Real>*>(from), static_cast<Real*>(to), i);
    }
  }
};

template <bool Widen>
cudaError_t launch_convert(const FftShape& shape, const void* from, void* to, cudaStream_t stream) {
  const std::int64_t points = spectrum_rows(shape) * shape.n[shape.rank - 1];
  return shape.precision == Precision::f64
             ? launch(points, ConvertPoint<double, Widen>{shape, from, to}, stream)
             : launch(points, ConvertPoint<float, Widen>{shape, from, to}, stream);
}

}  // namespace

cudaError_t launch_copy(std::byte* to, std::size_t to_pitch, const std::byte* from,
                        std::size_t from_pitch, const Rows& rows, cudaMemcpyKind direction,
                        cudaStream_t stream) {
  const auto host =
      reinterpret_cast<std::uintptr_t>(direction == cudaMemcpyHostToDevice ? from : to);
  const auto copy = [&](auto word) {
    const auto words = static_cast<std::int64_t>(rows.width / sizeof word);
    // Each warp then starts on a line of host memory, which makes for whole packets on the link.
    const auto idle = static_cast<std::int64_t>(host % 128 / sizeof word);
    return launch(idle + words * static_cast<std::int64_t>(rows.count),
                  CopyWord<decltype(word)>{to, to_pitch, from, from_pitch, words, idle}, stream);
  };
  const std::size_t bits = reinterpret_cast<std::uintptr_t>(to) |
                           reinterpret_cast<std::uintptr_t>(from) | rows.width |
                           (rows.count > 1 ? to_pitch | from_pitch : 0);
  if (bits % 16 == 0) return copy(uint4{});
  if (bits % 8 == 0) return copy(uint2{});
  return bits % 4 == 0 ? copy(0U) : copy(char{});
}

cudaError_t launch_widen(const FftShape& shape, const void* in, void* full, cudaStream_t stream) {
  return launch_convert<true>(shape, in, full, stream);
}

cudaError_t launch_narrow(const FftShape& shape, const void* full, void* out, cudaStream_t stream) {
  return launch_convert<false>(shape, full, out, stream);
}

cudaError_t launch_unpack(const Reorder& reorder, const std::byte* image, std::byte* dense,
                          cudaStream_t stream) {
  return launch_reorder<false>(reorder, image, dense, stream);
}

cudaError_t launch_pack(const Reorder& reorder, const std::byte* dense, std::byte* image,
                        cudaStream_t stream) {
  return launch_reorder<true>(reorder, dense, image, stream);
}

cudaError_t launch_symmetrize(const FftShape& shape, std::byte* spectrum, cudaStream_t stream) {
  const std::int64_t rows = spectrum_rows(shape);
  return shape.precision == Precision::f64
             ? launch(rows, SymmetrizeRow<double>{shape, spectrum}, stream)
             : launch(rows, SymmetrizeRow<float>{shape, spectrum}, stream);
}

}  // namespace fftlift::cuda
