#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "problem/problem.hpp"
#include "support/oracle.hpp"

namespace fftlift::test {

enum class Side { input, output };

// The offset of each element of one array, in elements and in logical order, by brute force.
std::vector<std::ptrdiff_t> element_offsets(const Problem& problem, Side side);

// A few times FFTW's own relative L2 error.
constexpr double tolerance(Precision precision) {
  return precision == Precision::f64 ? 2e-15 : 1e-6;
}

// A problem with arrays of random numbers and the answer that they should give.
class Sample {
 public:
  explicit Sample(Problem problem, unsigned seed = 1);

  const Problem& problem() const { return problem_; }
  Arrays arrays();

  std::vector<std::byte>& memory() { return memory_; }  // It holds all the arrays.

  // Writes new input, and noise everywhere else.
  void fill(unsigned seed);
  // A test calls this after it has written its own input.
  void take_input();
  // Puts back the same input as last time.
  void restore() { memory_ = before_; }

  // Empty if the output is right, and nothing else has changed that FFTW would have left alone.
  std::string fault() const;
  double error() const;
  bool input_is_intact() const;

 private:
  // Places in `memory_`, counted in real numbers.
  struct Array {
    std::vector<std::ptrdiff_t> offsets;
    std::ptrdiff_t origin = 0;
    std::ptrdiff_t to_imaginary = 0;  // It is 0 for a real array.
  };

  Wide value(const Array& array, std::size_t element) const;
  long double real_at(std::ptrdiff_t place) const;
  std::vector<bool> places_of(const Array& array) const;
  bool changed(std::size_t place) const;

  Problem problem_;
  Array in_;
  Array out_;
  std::vector<std::byte> memory_;
  std::vector<std::byte> before_;
  std::vector<Wide> expected_;
};

// A contiguous batch, with the usual padding if it is real and in place.
Problem dense_problem(Kind kind, const std::vector<int>& n, int batch = 1, bool in_place = false,
                      Precision precision = Precision::f64);

Problem r2r_problem(const std::vector<R2r>& kinds, const std::vector<int>& n, int batch = 1,
                    bool in_place = false, Precision precision = Precision::f64);

std::string describe(const Problem& problem);

}  // namespace fftlift::test
