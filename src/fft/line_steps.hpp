// What the lane kernels do to a line, as plain data. The kernels are compiled once for each
// instruction set, so all that they share with other code is free of functions that a linker could
// merge.
//
// A line's real numbers are loaded into the slots of a buffer, each of which is a vector with one
// line in each lane. Complex number i has slots 2 i and 2 i + 1. Every kind of transform is then
// one complex transform in place, with a few steps before and after it. Tables say which slot each
// number goes to and comes from, so no reordering costs anything.
//
// The transform decimates in frequency, with radices from 2 to 16. A real line of even length is a
// complex one of half that. Two odd lines could share a transform, but then one's NaNs would reach
// the other.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fftlift {

template <class Entry>
struct Table {
  const Entry* first = nullptr;
  int count = 0;
};

// (to[0], to[1]) = (p a + q b, r a + s b), where a and b are the slots `from`.
template <class Real>
struct Mix {
  int from_a, from_b, to_a, to_b;
  Real p, q, r, s;
};

// Between the spectrum of 2 n reals and that of the n complex numbers that they pair up into. With
// e = factor (a + conj b) and o = twiddle (a - conj b), the numbers become e + o and conj(e - o).
template <class Real>
struct Join {
  int a, b;
  Real twiddle_re, twiddle_im;
};

// One step of decimation in frequency, on `radix` numbers that lie `span` apart.
template <class Real>
struct Stage {
  int radix, span;
  int runs;              // Of radix × span numbers, in a block that the first stage has left.
  const Real* twiddles;  // For each j < span, these are the powers 1 to radix - 1 of w^j.
};

template <class Real>
struct LineSteps {
  int slots = 0;
  // The first stage leaves `radix` independent blocks of `span` numbers. They lie this far apart,
  // so that they do not share a set of the cache.
  int pitch = 0;
  Real join_factor = 1;

  // For a length with a large prime factor, Bluestein's X(k) = c(k) sum x(j) c(j) conj c(k - j),
  // where c(j) = exp(-i pi j^2 / n). The stages are then those of that convolution.
  Table<Real> chirp;
  const Real* chirp_spectrum = nullptr;  // This is the spectrum of conj c, in every lane.

  // In the order of doing. The first and the last have each slot times the number of lanes.
  Table<int> inputs;
  Table<int> zeros;
  Table<Mix<Real>> mixes_before;
  Table<Join<Real>> joins_before;
  Table<Stage<Real>> stages;
  Table<Join<Real>> joins_after;
  Table<Mix<Real>> mixes_after;
  Table<int> outputs;

  // If there are only stages: the output that each number of the blocks ends as.
  Table<int> places;
};

// Strides count real numbers.
template <class Real>
struct LineArray {
  Real* first = nullptr;
  int parts = 1;  // It is 2 for complex numbers.
  std::ptrdiff_t to_imaginary = 1;
  std::ptrdiff_t along = 0, across = 0, outer = 0;
  // Unless it is 0, a line is cut into whole vectors, which lie this far apart.
  std::ptrdiff_t to_next_vector = 0;
};

// Multiplies frequency k of line j by w^(step j k). With j = i + l for the line in lane l, that is
// w^(step i k) from two short tables, times w^(step l k).
template <class Real>
struct LineTwiddles {
  std::ptrdiff_t step = 0;  // 0 means that there are no twiddles.
  int shift = 0;            // w^m = coarse[m >> shift] fine[m % 2^shift]
  const double* coarse = nullptr;
  const double* fine = nullptr;
  // For each k, this has a vector of real parts and one of imaginary parts.
  const Real* of_lanes = nullptr;
  int frequencies = 0;
  bool are_on_inputs = false;
};

// Memory that is to be fetched into the cache, a row at a time.
struct Lookahead {
  struct Rows {
    std::intptr_t first = 0;  // It may lie outside any array.
    std::ptrdiff_t bytes = 0, pitch = 0, count = 0;
  };
  static constexpr std::ptrdiff_t never = PTRDIFF_MIN / 2;

  Rows now, then;
  std::ptrdiff_t pace = 0;  // Loops go through so many bytes for each that is fetched.
  std::ptrdiff_t credit = never;
};

// `outer` × `across` lines. One line's output may lie on its own input, but not on another's.
template <class Real>
struct LineSet {
  LineArray<Real> from, to;
  LineArray<Real> last_input;  // If it is set, each line's last complex number comes from here.
  std::ptrdiff_t outer = 1, across = 1;
  std::ptrdiff_t first_line = 0;  // The first line has this j in `twiddles`.
  LineTwiddles<Real> twiddles;
  // How many vectors of lines that lie side by side are taken at once. The buffer has room for one
  // more than that.
  int groups = 1;
  // Whether each block fetches the next. Otherwise the kernels go on with `ahead`, if it is set.
  bool prefetches = false;
  Lookahead* ahead = nullptr;
};

// The first stage of lines that are spread over the lanes.
template <class Real>
struct Spreading {
  // For each vector of j and each k, the real and then the imaginary parts of w^(j k).
  const Real* twiddles = nullptr;
  bool is_forward = true;
};

// Interleaved complex numbers are parted within each 16 bytes, where shuffles are the cheapest.
// This is the number that then lies in a lane.
template <class Real>
static constexpr int number_in_lane(int lane, int lanes) {
  constexpr int pairs = 8 / sizeof(Real);
  return lane / (2 * pairs) * pairs + lane % pairs + lane / pairs % 2 * (lanes / 2);
}

// Complex lines that are in their lanes already. Its strides count pairs of vectors.
template <class Real>
struct Column {
  Real* first;
  std::ptrdiff_t along;
  int filled;  // The numbers after these are zeros on the way in, and unwanted on the way out.
  std::ptrdiff_t to_next_component = 0;
};

// output[o] = sum over c of spectra[o inputs + c] input[c], at each frequency.
template <class Real>
struct Product {
  static constexpr int most_components = 3;

  int inputs, outputs;
  const Real* spectra[most_components * most_components];  // NOLINT(*-avoid-c-arrays)
  Lookahead* ahead = nullptr;
};

template <class Real>
struct KernelsIn {
  using Steps = LineSteps<Real>;

  void (*transform)(const Steps& steps, const LineSet<Real>& lines, void* buffer);
  // This takes the steps of one part of a line, and `groups` then counts lines.
  void (*spread)(const Steps& steps, const Spreading<Real>& spreading, const LineSet<Real>& lines,
                 void* buffer);

  // For convolutions, with the steps of a forward complex transform. Its frequencies stay in the
  // order in which the stages leave them. The product has its real and imaginary parts exchanged,
  // so that the transpose of the same transform takes it back, and the result has them so too.
  void (*forward)(const Steps& steps, const Column<Real>& from, void* buffer);
  void (*backward)(const Steps& steps, void* buffer, const Column<Real>& to);
  // This does all of that in place, with a buffer for each component.
  void (*convolve)(const Steps& steps, const Column<Real>& column, const Product<Real>& product,
                   void* buffers);
};

struct LaneKernels {
  int vector_bytes;
  int registers;
  KernelsIn<float> in_single;
  KernelsIn<double> in_double;
};

}  // namespace fftlift
