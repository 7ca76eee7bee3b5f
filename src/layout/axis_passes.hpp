// A transform as one pass of 1-D transforms for each axis, for threads to share out.
#pragma once

#include <optional>
#include <vector>

#include "problem/problem.hpp"

namespace fftlift {

struct AxisPasses {
  // A c2r that may not overwrite its input keeps its spectrum in the output between passes. A row
  // of n reals has room for n/2 numbers, so the last column lies in a spare array.
  enum class Array : std::uint8_t { input, output, last_column };

  // Offsets and strides count real numbers.
  struct Side {
    Array array;
    bool is_complex;
    std::ptrdiff_t to_imaginary = 0;  // 0 means where the array's own imaginary parts are.
    std::ptrdiff_t offset = 0;
  };
  struct Loop {
    std::ptrdiff_t n, from, to;
    // This is the stride through the last column, where that ends each line.
    std::ptrdiff_t spare = 0;
    std::size_t dim = 0;  // The batch's dimensions are counted first, and then the transform's.
  };
  struct Pass {
    Problem line;  // It is dense and out of place. One pass has the problem's scale.
    Side from, to;
    Loop along;               // Its `n` is the line's.
    std::vector<Loop> loops;  // These go over the lines, and the one with the least stride is last.
    bool ends_in_last_column = false;
    // Unless it is 0, element k of line j is then multiplied by w^(twiddle j k), where w^n = 1 for
    // the problem's n.
    std::ptrdiff_t twiddle = 0;
    // The result is dealt like cards: element l goes to (l % hands) n / hands + l / hands.
    std::ptrdiff_t hands = 1;
  };

  // The rest of the work on a single line, which is folded into a matrix.
  struct Line {
    Side side;
    std::ptrdiff_t stride;
  };
  // Swaps elements (i, s, j) and (j, s, i) of a matrix of n × squares × n.
  struct Transposition {
    Line matrix;
    std::ptrdiff_t n, squares;
  };
  // Between the spectrum of 2 n reals and that of the n complex numbers that they pair up into.
  struct Halving {
    Line from, to;
    std::ptrdiff_t n;
  };

  // They run in this order, except that a c2r's halving comes first.
  std::vector<Pass> passes;
  std::optional<Transposition> transposition;
  std::optional<Halving> halving;
  std::size_t last_column_reals = 0;
};

// `problem` is canonical, and `in_place` says how it is called. Nothing if one line's output would
// fall on another's input, or if it is a single line that cannot be folded into a matrix.
std::optional<AxisPasses> axis_passes_of(const Problem& problem, bool in_place);

}  // namespace fftlift
