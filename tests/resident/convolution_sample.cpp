#include "resident/convolution_sample.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/text.hpp"

namespace fftlift::test {
namespace {

// With more terms, only some of the outputs are checked.
constexpr std::int64_t most_terms = 400000;

int between(std::mt19937& random, int least, int most) {
  return least + static_cast<int>(random() % static_cast<unsigned>(most - least + 1));
}

}  // namespace

Grid ConvolutionSample::Array::grid_at(std::byte* storage, const Convolution& sizes) const {
  Grid grid = strides;
  grid.data = storage + static_cast<std::size_t>(first) * sizes.element_bytes();
  return grid;
}

ConvolutionSample::ConvolutionSample(const Convolution& sizes, unsigned seed, bool scattered,
                                     bool in_place)
    : convolution(sizes), in_place_(in_place), random_(seed), kernel_(sizes.kernel_bytes()) {
  input = make_array(std::max(sizes.inputs, in_place ? sizes.outputs : 1), scattered);
  output = make_array(sizes.outputs, scattered);
  draw_new_kernel();
}

ConvolutionSample::Array ConvolutionSample::make_array(int components, bool scattered) {
  Array array;
  const Extents n = convolution.extents();
  std::vector<std::pair<std::int64_t, std::int64_t*>> axes{
      {n[0], &array.strides.stride[0]},
      {n[1], &array.strides.stride[1]},
      {n[2], &array.strides.stride[2]},
      {components, &array.strides.component_stride}};
  if (scattered && between(random_, 0, 1) == 0) std::shuffle(axes.begin(), axes.end(), random_);
  std::int64_t inside = scattered && between(random_, 0, 3) == 0 ? 2 : 1;
  for (const auto& [count, stride] : axes) {
    const bool reversed = scattered && between(random_, 0, 4) == 0;
    *stride = reversed ? -inside : inside;
    if (reversed) array.first += (count - 1) * inside;
    inside *= count + (scattered && count > 1 ? between(random_, 0, 2) : 0);
  }
  array.bytes.resize(static_cast<std::size_t>(inside) * convolution.element_bytes());
  return array;
}

void ConvolutionSample::fill(std::vector<std::byte>& bytes) {
  const std::size_t size = real_bytes(convolution.precision);
  for (std::size_t at = 0; at < bytes.size(); at += size) {
    const double wide = static_cast<double>(random_()) / 2147483647.5 - 1;
    const auto narrow = static_cast<float>(wide);
    std::memcpy(&bytes[at], size == sizeof wide ? static_cast<const void*>(&wide) : &narrow, size);
  }
}

Wide ConvolutionSample::value(const std::vector<std::byte>& bytes, std::int64_t index) const {
  return with_real(convolution.precision, [&](auto real) {
    const auto* const parts = reinterpret_cast<const decltype(real)*>(bytes.data());
    return convolution.complex ? Wide(parts[2 * index], parts[2 * index + 1]) : Wide(parts[index]);
  });
}

GridConvolver::Kernel ConvolutionSample::kernel() const {
  const auto& [x, y, z] = convolution.axes;
  return {kernel_.data(), {x.kernel_n, y.kernel_n, z.kernel_n}, {x.centre, y.centre, z.centre}};
}

void ConvolutionSample::draw_new_kernel() { fill(kernel_); }

void ConvolutionSample::draw() {
  fill(input.bytes);
  fill(output.bytes);
  input_before_ = input.bytes;
  target_before_ = target().bytes;
}

std::int64_t ConvolutionSample::index_of(const Array& array, int component,
                                         std::int64_t element) const {
  std::int64_t index = array.first + component * array.strides.component_stride;
  for (std::size_t a = 0; a < 3; ++a) {
    index += element % convolution.axes.at(a).n * array.strides.stride[a];
    element /= convolution.axes.at(a).n;
  }
  return index;
}

Wide ConvolutionSample::direct_sum(int output_component, std::int64_t element) const {
  const std::int64_t taps = volume_of(kernel().shape);
  Wide sum = 0;
  for (std::int64_t tap = 0; tap < taps; ++tap) {
    std::int64_t source = 0;
    std::int64_t inside = 1;
    std::int64_t rest = tap;
    for (const Convolution::Axis& axis : convolution.axes) {
      std::int64_t k = element / inside % axis.n - (rest % axis.kernel_n - axis.centre);
      if (axis.periodic) k = (k % axis.n + axis.n) % axis.n;
      source = source < 0 || k < 0 || k >= axis.n ? -1 : source + k * inside;
      inside *= axis.n;
      rest /= axis.kernel_n;
    }
    for (int c = 0; source >= 0 && c < convolution.inputs; ++c) {
      sum += value(kernel_, (output_component * convolution.inputs + c) * taps + tap) *
             value(input_before_, index_of(input, c, source));
    }
  }
  return sum;
}

std::string ConvolutionSample::fault(bool adds) {
  const std::size_t size = convolution.element_bytes();
  const std::int64_t results = convolution.elements() * convolution.outputs;
  const std::int64_t terms = volume_of(kernel().shape) * convolution.inputs;
  const std::int64_t step = std::min(results * terms / most_terms, results / 8) | 1;
  std::vector<std::byte> untouched = target().bytes;
  long double errors = 0;
  long double checked = 0;
  for (std::int64_t r = 0; r < results; ++r) {
    const auto component = static_cast<int>(r / convolution.elements());
    const std::int64_t element = r % convolution.elements();
    const std::int64_t index = index_of(target(), component, element);
    const std::size_t at = static_cast<std::size_t>(index) * size;
    std::memcpy(&untouched[at], &target_before_[at], size);
    if (r % step != 0 && r + 1 != results) continue;
    const Wide expected =
        direct_sum(component, element) + (adds ? value(target_before_, index) : Wide());
    errors += std::norm(value(target().bytes, index) - expected) / (convolution.complex ? 4 : 1);
    checked += 1;
  }
  if (untouched != target_before_) return "an element outside the output was written";
  if (!in_place_ && input.bytes != input_before_) return "the input was written";
  // Against the size of a typical sum, since a few results may all be small by chance.
  const auto error = static_cast<double>(std::sqrt(errors / checked / terms) * 3);
  const double tolerance = convolution.precision == Precision::f64 ? 2e-15 : 1e-6;
  return error <= tolerance ? ""
                            : "an error of " + number_text(error) + " in " + describe(convolution);
}

std::string ConvolutionSample::run(GridConvolver& convolver, bool adds) {
  draw();
  convolver.apply(in(), out(), adds);
  return fault(adds);
}

Convolution padded(const std::vector<std::int64_t>& sizes, std::int64_t kernel_n) {
  Convolution convolution;
  convolution.rank = static_cast<int>(sizes.size());
  for (std::size_t a = 0; a < sizes.size(); ++a) {
    const std::int64_t taps = std::min(kernel_n, 2 * sizes[a] - 1);
    convolution.axes.at(a) = {sizes[a], false, taps, taps / 2};
  }
  return convolution;
}

Convolution random_convolution(std::mt19937& random) {
  Convolution convolution;
  convolution.precision = between(random, 0, 2) == 0 ? Precision::f32 : Precision::f64;
  convolution.rank = between(random, 1, 3);
  if (between(random, 0, 2) == 0) {
    convolution.inputs = between(random, 1, 3);
    convolution.outputs = between(random, 1, 3);
  }
  convolution.complex = between(random, 0, 2) == 0;
  const int longest = std::array{0, 700, 48, 16}.at(static_cast<std::size_t>(convolution.rank));
  for (int a = 0; a < convolution.rank; ++a) {
    Convolution::Axis& axis = convolution.axes.at(static_cast<std::size_t>(a));
    int n = between(random, 0, 9) == 0 ? 1 : between(random, 2, longest);
    axis.periodic = between(random, 0, 3) == 0;
    if (axis.periodic && between(random, 0, 1) == 0) n = std::max(16, n / 8 * 8);
    const int taps = between(random, 1, between(random, 0, 1) == 0 ? 5 : 2 * n + 3);
    axis = {n, axis.periodic, taps, between(random, 0, taps - 1)};
  }
  return convolution;
}

std::string describe(const Convolution& convolution) {
  std::vector<std::string> words{
      name_of(convolution.precision), convolution.complex ? "complex" : "real",
      std::to_string(convolution.inputs) + " to " + std::to_string(convolution.outputs)};
  for (const Convolution::Axis& axis : convolution.axes) {
    words.push_back((axis.periodic ? "periodic " : "") + std::to_string(axis.n) + " with centre " +
                    std::to_string(axis.centre) + " of " + std::to_string(axis.kernel_n));
  }
  return join(words, ", ");
}

}  // namespace fftlift::test
