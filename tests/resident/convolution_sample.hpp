#pragma once

#include <random>
#include <string>
#include <vector>

#include "convolve/convolver.hpp"
#include "support/oracle.hpp"

namespace fftlift::test {

// A convolution with random values, whose results are checked against direct sums.
class ConvolutionSample {
 public:
  // `scattered` grids lie in larger arrays, with their axes in any order and direction.
  ConvolutionSample(const Convolution& sizes, unsigned seed, bool scattered = false,
                    bool in_place = false);

  GridConvolver::Kernel kernel() const;
  void draw_new_kernel();

  struct Array {
    std::vector<std::byte> bytes;
    Grid strides;
    std::int64_t first = 0;

    Grid grid_at(std::byte* storage, const Convolution& sizes) const;
  };
  Grid in() { return input.grid_at(input.bytes.data(), convolution); }
  Grid out() { return target().grid_at(target().bytes.data(), convolution); }
  Array& target() { return in_place_ ? input : output; }

  // Gives both arrays new values.
  void draw();
  // Returns what is wrong with the arrays, after one call since `draw`.
  std::string fault(bool adds);
  std::string run(GridConvolver& convolver, bool adds = false);

  const Convolution convolution;
  Array input;
  Array output;

 private:
  Array make_array(int components, bool scattered);
  void fill(std::vector<std::byte>& bytes);
  Wide value(const std::vector<std::byte>& bytes, std::int64_t index) const;
  std::int64_t index_of(const Array& array, int component, std::int64_t element) const;
  Wide direct_sum(int output_component, std::int64_t element) const;

  const bool in_place_;
  std::mt19937 random_;
  std::vector<std::byte> kernel_;
  std::vector<std::byte> input_before_;
  std::vector<std::byte> target_before_;
};

// Fastest first, with a kernel of at most this size along each axis.
Convolution padded(const std::vector<std::int64_t>& sizes, std::int64_t kernel_n = 1 << 30);
Convolution random_convolution(std::mt19937& random);
std::string describe(const Convolution& convolution);

}  // namespace fftlift::test
