// Each kind of transform is built around a simpler one, down to a complex transform. It takes that
// one's slots, says which of its own numbers lie in them, and adds the steps between the two.
#include "fft/line_plan.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/error.hpp"
#include "fft/roots.hpp"
#include "problem/convolution.hpp"

namespace fftlift {
namespace {

constexpr std::ptrdiff_t longest_complex_length = 4096;

// The time of a stage for each number, in rough proportion. Large radices need fewer stages, but
// their numbers do not fit in the registers.
struct Radix {
  int radix;
  double with_16_registers, with_32_registers;
};
constexpr std::array<Radix, 14> known_radices{{{2, 7, 7},
                                               {3, 8, 8},
                                               {4, 8, 8},
                                               {5, 10, 10},
                                               {6, 10, 10},
                                               {7, 12.5, 12},
                                               {8, 11, 10.5},
                                               {9, 13, 12},
                                               {10, 13.5, 12},
                                               {11, 19, 16},
                                               {12, 14, 12},
                                               {13, 21, 18},
                                               {15, 17, 15},
                                               {16, 17, 14}}};

// Returns the cost of the cheapest radices from `least` on, in rising order.
// NOLINTNEXTLINE(misc-no-recursion)
double choose_radices(int n, std::size_t least, int registers, std::vector<int>& best) {
  double lowest = n == 1 ? 0 : INFINITY;
  for (std::size_t r = least; r < known_radices.size(); ++r) {
    const Radix& first = known_radices.at(r);
    if (n % first.radix != 0) continue;
    std::vector<int> rest;
    const double cost = choose_radices(n / first.radix, r, registers, rest) +
                        (registers > 16 ? first.with_32_registers : first.with_16_registers);
    if (cost >= lowest) continue;
    lowest = cost;
    best = std::move(rest);
    best.insert(best.begin(), first.radix);
  }
  return lowest;
}

template <class Real>
Mix<Real> mix(std::array<int, 2> from, std::array<int, 2> to, std::array<long double, 4> matrix) {
  const auto entry = [&](std::size_t i) { return static_cast<Real>(matrix.at(i)); };
  return {from[0], from[1], to[0], to[1], entry(0), entry(1), entry(2), entry(3)};
}
template <class Real>
Mix<Real> mix(int a, int b, std::array<long double, 4> matrix) {
  return mix<Real>({a, b}, {a, b}, matrix);
}
template <class Real>
Mix<Real> copy(int from, int to, long double factor) {
  return mix<Real>({from, from}, {to, to}, {factor, 0, factor, 0});
}

int& at(std::vector<int>& slots, int index) { return slots.at(static_cast<std::size_t>(index)); }
std::vector<int> slots_for(int count) { return std::vector<int>(static_cast<std::size_t>(count)); }

// r(0), r(1), ..., r(n/2), i((n-1)/2), ..., i(1), from the pairs r(k), i(k).
std::vector<int> half_complex(std::vector<int> pairs, int n) {
  std::vector<int> slots = slots_for(n);
  for (int k = 0; k < n; ++k) at(slots, k) = at(pairs, 2 * k <= n ? 2 * k : 2 * (n - k) + 1);
  return slots;
}

// Makhoul's order for cosine transforms: the even numbers, and then the odd ones backwards.
std::vector<int> evens_then_odds(std::vector<int> in_that_order) {
  const auto n = static_cast<int>(in_that_order.size());
  std::vector<int> slots = slots_for(n);
  for (int j = 0; j < n; ++j) at(slots, j) = at(in_that_order, j % 2 == 0 ? j / 2 : n - 1 - j / 2);
  return slots;
}

bool has_small_factors(std::ptrdiff_t n) {
  for (const int factor : {2, 3, 5, 7, 11, 13}) {
    while (n % factor == 0) n /= factor;
  }
  return n == 1;
}

template <class Entry>
Table<Entry> table_of(const std::vector<Entry>& entries) {
  return {entries.data(), static_cast<int>(entries.size())};
}

}  // namespace

std::ptrdiff_t complex_length_of(const Problem& line) {
  const std::ptrdiff_t n = line.dims[0].n;
  if (line.kind == Kind::c2c) return n;
  const R2r kind = line.kind == Kind::r2r ? static_cast<R2r>(line.r2r_kinds[0]) : R2r::r2hc;
  if (kind == R2r::redft00) return n - 1;
  if (kind == R2r::rodft00) return n + 1;
  return n % 2 == 0 ? n / 2 : n;
}

bool suits_lanes(const Problem& line) {
  const std::ptrdiff_t n = complex_length_of(line);
  return n >= 1 && n <= longest_complex_length && has_small_factors(n);
}

template <class Real>
LinePlan<Real>::LinePlan(const Problem& line, const LaneKernels& kernels, const LineEnds& ends)
    : kernels_(kernels) {
  if (line.dims[0].n > longest_complex_length) {
    // The kernels index their buffer with an int.
    if (line.dims[0].n * lanes_of<Real>(kernels) > 1 << 28)
      throw Error(
          "a line of " + std::to_string(line.dims[0].n) + " elements is too long for the CPU",
          Status::out_of_memory);
    require_host_memory(static_cast<std::size_t>(line.dims[0].n * (64 + 8 * kernels.vector_bytes)),
                        "a line's tables");
  }
  const auto n = static_cast<int>(line.dims[0].n);
  const bool joins_scale = has_half_spectrum(line.kind) && n % 2 == 0;
  const long double scale = joins_scale ? line.scale : 1;
  if (line.kind == Kind::c2c) slots_ = complex(n, line.sign);
  if (line.kind == Kind::r2c) slots_ = real_forward(n, scale);
  if (line.kind == Kind::c2r) slots_ = real_backward(n, scale);
  if (line.kind == Kind::r2r) slots_ = r2r(static_cast<R2r>(line.r2r_kinds[0]), n);

  const std::vector<int> out = slots_.out;
  for (std::size_t i = 0; !joins_scale && line.scale != 1 && i < out.size(); i += 2)
    after_.push_back(i + 1 < out.size()
                         ? mix<Real>(out[i], out[i + 1], {line.scale, 0, 0, line.scale})
                         : copy<Real>(out[i], out[i], line.scale));
  const auto deal = static_cast<std::size_t>(ends.hands);
  for (std::size_t l = 0; deal > 1 && 2 * l < out.size(); ++l)
    std::copy_n(&out[2 * l], 2, &slots_.out[l % deal * out.size() / deal + l / deal * 2]);
  if (const auto count = static_cast<std::size_t>(ends.inputs); count > 0) {
    for (std::size_t i = count; i < slots_.in.size(); ++i) zeros_.push_back(slots_.in[i]);
    slots_.in.resize(count, new_slot());
  }
  if (ends.outputs > 0) slots_.out.resize(static_cast<std::size_t>(ends.outputs), new_zero());
  if (line.kind != Kind::c2c || !after_.empty() || deal > 1 || !zeros_.empty() || !chirp_.empty())
    places_.clear();

  std::reverse(before_.begin(), before_.end());
  // Lines' buffers follow one another, and must not share sets of the cache either.
  steps_.slots = 2 * ((steps_.slots + 1) / 2 | 1);
  for (std::vector<int>* const slots : {&slots_.in, &slots_.out}) {
    for (int& slot : *slots) slot *= static_cast<int>(lanes_of<Real>(kernels));
  }
  steps_.inputs = table_of(slots_.in);
  steps_.zeros = table_of(zeros_);
  steps_.mixes_before = table_of(before_);
  steps_.joins_before = table_of(joins_before_);
  steps_.joins_after = table_of(joins_after_);
  steps_.mixes_after = table_of(after_);
  steps_.outputs = table_of(slots_.out);
  steps_.places = table_of(places_);
}

// The stages leave X(d0 + r0 d1 + r0 r1 d2 + ...) at d0 span0 + d1 span1 + ..., for radices r.
template <class Real>
void LinePlan<Real>::add_stages(int n, bool with_gaps) {
  std::vector<int> chosen;
  choose_radices(n, 0, kernels_.registers, chosen);
  const Roots root(n, forward_sign);
  twiddles_.reserve(4 * static_cast<std::size_t>(n));
  places_ = slots_for(n);
  int span = n;
  int weight = 1;
  for (const int radix : chosen) {
    span /= radix;
    stages_.push_back({radix, span, weight / chosen[0], twiddles_.data() + twiddles_.size()});
    for (int j = 0; j < span; ++j) {
      for (int k = 1; k < radix; ++k) {
        const Complex<long double> w = root[std::ptrdiff_t{j} * k * weight];
        twiddles_.insert(twiddles_.end(), {static_cast<Real>(w.re), static_cast<Real>(w.im)});
      }
    }
    for (int i = 0; i < n; ++i) at(places_, i) += i / span % radix * weight;
    weight *= radix;
  }

  const int block = stages_.empty() ? 1 : stages_[0].span;
  steps_.stages = table_of(stages_);
  steps_.pitch = with_gaps && block % 8 == 0 ? block + 1 : block;
  steps_.slots = 2 * n / block * steps_.pitch;
}

// The kernels themselves make the spectrum, since they know its order.
template <class Real>
void LinePlan<Real>::add_chirp(int n) {
  const auto period = static_cast<int>(smooth_from(2 * n - 1));
  add_stages(period, false);
  const std::ptrdiff_t lanes = lanes_of<Real>(kernels_);
  chirp_spectrum_ = allocate_on_host(buffer_bytes());
  auto* const values = reinterpret_cast<Real*>(chirp_spectrum_.get());
  std::fill_n(values, steps_.slots * lanes, Real{0});
  const Roots root(std::ptrdiff_t{2} * n, forward_sign);
  for (std::ptrdiff_t j = 0; j < n; ++j) {
    const auto [re, im] = root[j * j % (std::ptrdiff_t{2} * n)];
    chirp_.insert(chirp_.end(), {static_cast<Real>(re), static_cast<Real>(im)});
    for (const std::ptrdiff_t place : {j, (period - j) % period}) {
      std::fill_n(values + 2 * place * lanes, lanes, static_cast<Real>(re / period));
      std::fill_n(values + (2 * place + 1) * lanes, lanes, static_cast<Real>(-im / period));
    }
  }
  kernels_in<Real>(kernels_).forward(steps_, {values, 1, period}, values);
  steps_.chirp = table_of(chirp_);
  steps_.chirp_spectrum = values;
  std::iota(places_.begin(), places_.end(), 0);
}

// The backward transform is the forward one, read from its end: X(-k).
template <class Real>
auto LinePlan<Real>::complex(int n, int sign) -> Slots {
  has_small_factors(n) ? add_stages(n, true) : add_chirp(n);
  const int block = stages_.empty() ? 1 : stages_[0].span;
  Slots slots{slots_for(2 * n), slots_for(2 * n)};
  for (int i = 0; i < n; ++i) {
    int& place = at(places_, i);
    if (sign != forward_sign) place = (n - place) % n;
    for (const int part : {0, 1})
      at(slots.out, 2 * place + part) = at(slots.in, 2 * i + part) =
          2 * (i / block * steps_.pitch + i % block) + part;
  }
  return slots;
}

// For an even n = 2 m, with Z the spectrum of z(j) = x(2 j) + i x(2 j + 1) and w = exp(-2 pi i /
// n): 2 X(k) = Z(k) + conj Z(m - k) - i w^k (Z(k) - conj Z(m - k)) Two lines could share an odd
// transform, but then one's errors and NaNs would reach the other.
template <class Real>
auto LinePlan<Real>::real_forward(int n, long double scale) -> Slots {
  const int m = n / 2;
  Slots z = complex(n % 2 == 0 ? m : n, forward_sign);
  if (n % 2 != 0) {
    Slots x{slots_for(n), {z.out.begin(), z.out.begin() + n + 1}};
    for (int j = 0; j < n; ++j) {
      at(x.in, j) = at(z.in, 2 * j);
      zeros_.push_back(at(z.in, 2 * j + 1));
    }
    x.out[1] = new_zero();
    return x;
  }
  const Roots root(n, forward_sign);
  steps_.join_factor = static_cast<Real>(scale / 2);
  for (int k = 1; 2 * k <= m; ++k) {
    const auto twiddle = times_i(root[k]) * (-scale / 2);
    joins_after_.push_back({at(z.out, 2 * k) / 2, at(z.out, 2 * (m - k)) / 2,
                            static_cast<Real>(twiddle.re), static_cast<Real>(twiddle.im)});
  }
  after_.push_back(mix<Real>(z.out[0], z.out[1], {scale, scale, scale, -scale}));
  const int zero = new_zero();
  z.out.insert(z.out.end(), {std::exchange(z.out[1], zero), new_zero()});
  return z;
}

// Z(k) = X(k) + conj X(m - k) + i w^-k (X(k) - conj X(m - k))
// As in FFTW, the imaginary parts of X(0) and X(m) do not count.
template <class Real>
auto LinePlan<Real>::real_backward(int n, long double scale) -> Slots {
  const int m = n / 2;
  Slots z = complex(n % 2 == 0 ? m : n, backward_sign);
  const int unused = new_slot();
  if (n % 2 != 0) {
    Slots x{{z.in.begin(), z.in.begin() + n + 1}, slots_for(n)};
    zeros_.push_back(std::exchange(x.in[1], unused));
    for (int k = 1; k <= m; ++k)
      before_.push_back(mix<Real>({at(z.in, 2 * k), at(z.in, 2 * k + 1)},
                                  {at(z.in, 2 * (n - k)), at(z.in, 2 * (n - k) + 1)},
                                  {1, 0, 0, -1}));
    for (int j = 0; j < n; ++j) at(x.out, j) = at(z.out, 2 * j);
    return x;
  }
  const Roots root(n, backward_sign);
  steps_.join_factor = static_cast<Real>(scale);
  for (int k = 1; 2 * k <= m; ++k) {
    const auto twiddle = times_i(root[k]) * scale;
    joins_before_.push_back({at(z.in, 2 * k) / 2, at(z.in, 2 * (m - k)) / 2,
                             static_cast<Real>(twiddle.re), static_cast<Real>(twiddle.im)});
  }
  before_.push_back(mix<Real>(z.in[0], z.in[1], {scale, scale, scale, -scale}));
  z.in.insert(z.in.end(), {std::exchange(z.in[1], unused), unused});
  return z;
}

template <class Real>
auto LinePlan<Real>::r2r(R2r kind, int n) -> Slots {
  if (kind == R2r::redft00 || kind == R2r::rodft00) return extended(n, kind == R2r::rodft00);
  if (kind == R2r::redft10) return cosine_2(n);
  if (kind == R2r::redft01) return cosine_3(n);
  if (kind == R2r::redft11) return cosine_4(n);
  if (kind == R2r::rodft10) return sine_from(cosine_2(n), false);
  if (kind == R2r::rodft01) return sine_from(cosine_3(n), true);
  if (kind == R2r::rodft11) return sine_from(cosine_4(n), true);
  if (kind == R2r::hc2r) {
    const Slots x = real_backward(n);
    return {half_complex(x.in, n), x.out};
  }
  Slots x = real_forward(n);
  x.out = half_complex(x.out, n);
  // Hartley's H(k) = Re X(k) - Im X(k).
  for (int k = 1; kind == R2r::dht && 2 * k < n; ++k)
    after_.push_back(mix<Real>(at(x.out, k), at(x.out, n - k), {1, -1, 1, 1}));
  return x;
}

// Y(k) - i Y(n - k) = 2 exp(-i pi k / 2 n) V(k), where V is the spectrum in Makhoul's order.
template <class Real>
auto LinePlan<Real>::cosine_2(int n) -> Slots {
  const Slots v = real_forward(n);
  Slots y{evens_then_odds(v.in), half_complex(v.out, n)};
  const Roots root(std::ptrdiff_t{4} * n, backward_sign);
  for (int k = 0; 2 * k <= n; ++k) {
    const auto [c, s] = root[k] * 2.0L;
    const int slot = at(y.out, k);
    after_.push_back(2 * k % n == 0 ? copy<Real>(slot, slot, c)
                                    : mix<Real>(slot, at(y.out, n - k), {c, s, s, -c}));
  }
  return y;
}

// V(k) = exp(i pi k / 2 n) (X(k) - i X(n - k))
template <class Real>
auto LinePlan<Real>::cosine_3(int n) -> Slots {
  const Slots v = real_backward(n);
  Slots x{half_complex(v.in, n), evens_then_odds(v.out)};
  const Roots root(std::ptrdiff_t{4} * n, backward_sign);
  for (int k = 1; 2 * k <= n; ++k) {
    const auto [c, s] = root[k];
    const int slot = at(x.in, k);
    before_.push_back(2 * k == n ? copy<Real>(slot, slot, c + s)
                                 : mix<Real>(slot, at(x.in, n - k), {c, s, s, -c}));
  }
  return x;
}

// For an even n, with T the spectrum of (x(2 j) + i x(n - 1 - 2 j)) exp(-i pi (4 j + 1) / 4 n):
// Y(2 k) - i Y(n - 1 - 2 k) = 2 exp(-i pi k / n) T(k)
// For an odd n, Y is the odd outputs of the second kind, on x with n zeros after it.
template <class Real>
auto LinePlan<Real>::cosine_4(int n) -> Slots {
  Slots y{slots_for(n), slots_for(n)};
  if (n % 2 != 0) {
    Slots twice = cosine_2(2 * n);
    zeros_.insert(zeros_.end(), twice.in.begin() + n, twice.in.end());
    for (int k = 0; k < n; ++k) {
      at(y.in, k) = at(twice.in, k);
      at(y.out, k) = at(twice.out, 2 * k + 1);
    }
    return y;
  }
  Slots t = complex(n / 2, forward_sign);
  const Roots root(std::ptrdiff_t{8} * n, backward_sign);
  for (int j = 0; j < n; j += 2) {
    const auto [c, s] = root[2 * j + 1];
    before_.push_back(
        mix<Real>(at(y.in, j) = at(t.in, j), at(y.in, n - 1 - j) = at(t.in, j + 1), {c, s, -s, c}));
    const auto [c2, s2] = root[std::ptrdiff_t{2} * j] * 2.0L;
    after_.push_back(mix<Real>(at(y.out, j) = at(t.out, j), at(y.out, n - 1 - j) = at(t.out, j + 1),
                               {c2, s2, s2, -c2}));
  }
  return y;
}

// The first kinds are the real or imaginary parts of the spectrum of the whole even or odd period.
// Shorter methods lose digits.
template <class Real>
auto LinePlan<Real>::extended(int n, bool is_odd) -> Slots {
  const int shift = is_odd ? 1 : 0;
  const int period = is_odd ? 2 * (n + 1) : 2 * (n - 1);
  Slots whole = real_forward(period);
  if (is_odd) zeros_.insert(zeros_.end(), {whole.in[0], at(whole.in, n + 1)});
  Slots y{slots_for(n), slots_for(n)};
  for (int j = 0; j < n; ++j) {
    const int left = at(whole.in, j + shift);
    const int right = at(whole.in, (period - j - shift) % period);
    at(y.in, j) = right;
    at(y.out, j) = at(whole.out, 2 * (j + shift) + shift);
    if (left != right) before_.push_back(copy<Real>(right, left, is_odd ? -1 : 1));
  }
  return y;
}

// A sine transform is the cosine one with one side reversed, and the other's odd numbers negated.
template <class Real>
auto LinePlan<Real>::sine_from(Slots cosine, bool reverses_input) -> Slots {
  std::vector<int>& reversed = reverses_input ? cosine.in : cosine.out;
  const std::vector<int>& negated = reverses_input ? cosine.out : cosine.in;
  std::reverse(reversed.begin(), reversed.end());
  for (std::size_t j = 1; j < negated.size(); j += 4) {
    (reverses_input ? after_ : before_)
        .push_back(j + 2 < negated.size() ? mix<Real>(negated[j], negated[j + 2], {-1, 0, 0, -1})
                                          : copy<Real>(negated[j], negated[j], -1));
  }
  return cosine;
}

template class LinePlan<float>;
template class LinePlan<double>;

}  // namespace fftlift
