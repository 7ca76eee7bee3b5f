// A convolution on the CPU's lane kernels.
//
// The rows that hold data are transformed along x. A band is as many of their frequencies as a
// vector has lanes. Each band is then padded, transformed along y and z, multiplied and transformed
// back while it is in the cache. No zero of the padding is stored, nor any row that is cropped.
//
// A few long rows would leave the lanes empty. So each is folded into a matrix, x = i fold + j. The
// lines along i then take the place of the rows, and j becomes one more axis.
//
// A length with a large prime factor has Bluestein's algorithm inside the buffer.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "base/crew.hpp"
#include "base/numbers.hpp"
#include "fft/lane_twiddles.hpp"
#include "fft/line_plan.hpp"
#include "layout/grid_rows.hpp"

namespace fftlift {

// The first of the two factors of a period that is to be folded, or 1.
inline std::int64_t fold_of(const Extents& periods) {
  constexpr std::int64_t least_side = 16;
  if (periods[2] > 1 || periods[1] >= least_side) return 1;
  auto fold = static_cast<std::int64_t>(std::sqrt(static_cast<double>(periods[0]) / 2));
  const std::int64_t even = 2 - periods[0] % 2;  // Real lines of an odd length take twice as long.
  while (fold >= least_side && periods[0] % (even * fold) != 0) --fold;
  return fold >= least_side ? fold : 1;
}

// It changes nothing of its own, so any threads may use it at once, each with its own scratch.
template <class Element>
class LaneConvolution {
 public:
  using Real = RealOf<Element>;

  LaneConvolution(const Extents& extents, const Extents& periods, const LaneKernels& kernels)
      : kernels_(kernels),
        extents_(extents),
        periods_(periods),
        fold_(fold_of(periods)),
        lengths_(folded(periods)),
        frequencies_(is_complex<Element> ? lengths_[0] : lengths_[0] / 2 + 1),
        bands_(divide_up(frequencies_, lanes_)),
        whole_rows_(row(forward_sign), kernels, {1, 0, 2 * lanes_ * bands_}),
        rows_(row(forward_sign), kernels, {1, parts * folded(extents)[0], 2 * lanes_ * bands_}),
        rows_back_(row(backward_sign), kernels,
                   {1, 2 * lanes_ * bands_, parts * folded(extents)[0]}),
        along_y_(line(Kind::c2c, forward_sign, lengths_[1]), kernels),
        along_z_(line(Kind::c2c, forward_sign, lengths_[2]), kernels) {
    if (fold_ == 1) return;
    for (const int sign : {forward_sign, backward_sign}) {
      const std::size_t which = sign == forward_sign ? 0 : 1;
      twiddles_.at(which).emplace(roots_.at(which).emplace(periods[0], sign), 1, frequencies_,
                                  lanes_, sign == backward_sign);
    }
  }

  std::int64_t bands() const { return bands_; }
  // A spectrum has so many real parts, and then their imaginary parts.
  std::int64_t lanes() const { return lanes_; }
  std::size_t spectrum_bytes() const { return bytes_of(bands_ * lengths_[1] * lengths_[2]); }
  // This much serves `apply` on so many components, and `load`.
  std::size_t scratch_bytes(int components, int threads) const {
    return space_for(extents_, components).bytes(threads);
  }
  std::size_t load_scratch_bytes(int threads) const {
    return space_for(periods_, 1).bytes(threads);
  }

  // The spectrum is made from one period of a kernel, with offset 0 first.
  void load(ShareOut share_out, Element* period, std::byte* spectrum, std::byte* scratch) const {
    const Space space = space_for(periods_, 1, scratch);
    move_rows<false>(share_out, whole_rows_, dense_grid(period, periods_), 1, space, false);
    share_out(bands_, [&](std::int64_t band, int worker) {
      std::byte* to = spectrum + bytes_of(band * lengths_[1] * lengths_[2]);
      const LinePlan<Real>& last = is_solid() ? along_z_ : along_y_;
      for_each_column(space, band, worker, 1, 0,
                      [&](const Column<Real>& column, std::byte* buffer) {
                        run_.forward(last.steps(), column, buffer);
                        for_each_frequency(last, [&](std::int64_t place) {
                          to = std::copy_n(buffer + bytes_of(place), bytes_of(1), to);
                        });
                      });
    });
  }

  // Reads all of `in` before it writes any of `out`.
  void apply(ShareOut share_out, const Product<Real>& product, const Grid& in, const Grid& out,
             bool adds, std::byte* scratch) const {
    const Space space = space_for(extents_, std::max(product.inputs, product.outputs), scratch);
    move_rows<false>(share_out, rows_, in, product.inputs, space, false);
    share_out(bands_, [&](std::int64_t band, int worker) {
      Product<Real> part = product;
      const auto advance = [&](std::int64_t frequencies) {
        for (int pair = 0; pair < part.inputs * part.outputs; ++pair)
          part.spectra[pair] += 2 * lanes_ * frequencies;
      };
      advance(band * lengths_[1] * lengths_[2]);
      Lookahead ahead = next_band(space, band, part);
      part.ahead = &ahead;
      for_each_column(space, band, worker, part.inputs, part.outputs,
                      [&](const Column<Real>& column, std::byte* buffers) {
                        run_.convolve((is_solid() ? along_z_ : along_y_).steps(), column, part,
                                      buffers);
                        advance(lengths_[2]);
                      });
    });
    move_rows<true>(share_out, rows_back_, out, product.outputs, space, adds);
  }

 private:
  static constexpr int parts = is_complex<Element> ? 2 : 1;
  static constexpr std::int64_t lines_in_a_piece = 16;

  // The bands are [component][band][z][y], in pairs of vectors. Each thread's part follows them.
  struct Space {
    Extents extents, filled;  // These are the sizes of the grid, before and after folding.
    std::int64_t band_pitch;
    std::size_t bands_bytes, thread_bytes;
    std::byte* first;

    std::size_t bytes(int threads) const {
      return bands_bytes + static_cast<std::size_t>(threads) * thread_bytes;
    }
  };

  Space space_for(const Extents& extents, int components, std::byte* first = nullptr) const {
    const Extents filled = folded(extents);
    // It is odd, or all bands would share the same sets of the cache.
    const std::int64_t band_pitch = filled[1] * filled[2] | 1;
    const auto for_rows =
        row_buffer_bytes() +
        static_cast<std::size_t>(2 * lines_in_a_piece * filled[0]) * sizeof(Element);
    const auto for_bands =
        static_cast<std::size_t>(components) *
        (static_cast<std::size_t>(filled[2]) * along_y_.buffer_bytes() + along_z_.buffer_bytes());
    return {extents,
            filled,
            band_pitch,
            bytes_of(components * bands_ * band_pitch),
            round_up(std::max(for_rows, for_bands), bytes_of(1)),
            first};
  }

  std::size_t bytes_of(std::int64_t pairs_of_vectors) const {
    return static_cast<std::size_t>(2 * pairs_of_vectors * kernels_.vector_bytes);
  }
  std::size_t row_buffer_bytes() const {
    return 2 *
           std::max({whole_rows_.buffer_bytes(), rows_.buffer_bytes(), rows_back_.buffer_bytes()});
  }
  bool is_solid() const { return lengths_[2] > 1; }
  Extents folded(const Extents& n) const {
    return fold_ > 1 ? Extents{divide_up(n[0], fold_), fold_, n[1]} : n;
  }
  static Problem line(Kind kind, int sign, std::int64_t n) {
    return {
        sizeof(Real) == sizeof(float) ? Precision::f32 : Precision::f64, kind, sign, {{n, 1, 1}}};
  }
  Problem row(int sign) const {
    const Kind real = sign == forward_sign ? Kind::r2c : Kind::c2r;
    return line(is_complex<Element> ? Kind::c2c : real, sign, lengths_[0]);
  }

  // The places in a buffer that are no gaps, which are those of the inputs too.
  template <class Visit>
  void for_each_frequency(const LinePlan<Real>& plan, Visit visit) const {
    const int lane_bits = __builtin_ctzll(2 * static_cast<std::uint64_t>(lanes_));
    const Table<int> inputs = plan.steps().inputs;
    for (int i = 0; i < inputs.count; i += 2) visit(inputs.first[i] >> lane_bits);
  }

  // The spectrum of a band is fetched during the band before, or a little ahead if it is large.
  Lookahead next_band(const Space& space, std::int64_t band, const Product<Real>& product) const {
    if (spectrum_bytes() <= mebibyte || product.inputs * product.outputs > 1) return {};
    const std::int64_t frequencies = lengths_[1] * lengths_[2];
    const LineSteps<Real>& steps = (is_solid() ? along_z_ : along_y_).steps();
    const auto spectrum =
        run_of(product.spectra[0] + 2 * lanes_ * (is_solid() ? 2 * lengths_[2] : frequencies),
               bytes_of(frequencies));
    if (is_solid()) return {spectrum, {}, 2 * steps.stages.count, 0};
    return {
        run_of(space.first + bytes_of((band + 1) * space.band_pitch), bytes_of(space.band_pitch)),
        spectrum, 2 * steps.stages.count * frequencies / (frequencies + space.band_pitch), 0};
  }

  // Visits a band's lines along the last axis. In three dimensions, that is between the transforms
  // along y of so many components.
  template <class Visit>
  void for_each_column(const Space& space, std::int64_t band, int worker, int inputs, int outputs,
                       Visit visit) const {
    const std::int64_t to_next = bands_ * space.band_pitch;
    const std::int64_t depth = space.filled[2];
    const auto along_y = [&](std::int64_t c, std::int64_t z) {
      const std::int64_t first = c * to_next + band * space.band_pitch + z * space.filled[1];
      return Column<Real>{reinterpret_cast<Real*>(space.first + bytes_of(first)), 1,
                          static_cast<int>(space.filled[1]), to_next};
    };
    std::byte* const own = space.first + space.bytes(worker);
    if (!is_solid()) return visit(along_y(0, 0), own);

    const std::int64_t pitch = along_y_.steps().slots / 2;
    const auto plane = [&](std::int64_t p) { return own + bytes_of(p * pitch); };
    for (std::int64_t p = 0; p < inputs * depth; ++p)
      run_.forward(along_y_.steps(), along_y(p / depth, p % depth), plane(p));
    for_each_frequency(along_y_, [&](std::int64_t place) {
      visit(Column<Real>{reinterpret_cast<Real*>(own + bytes_of(place)), pitch,
                         static_cast<int>(depth), depth * pitch},
            plane(std::max(inputs, outputs) * depth));
    });
    for (std::int64_t p = 0; p < outputs * depth; ++p)
      run_.backward(along_y_.steps(), plane(p), along_y(p / depth, p % depth));
  }

  // Some lines of a plane, or a few small planes.
  struct Piece {
    const Space& space;
    const Grid& grid;
    std::int64_t component, z, y, planes, lines;

    std::byte* row(std::int64_t index) const {
      return row_of<Element>(grid, space.extents,
                             component * space.extents[1] * space.extents[2] + index);
    }
    std::int64_t first_row() const { return z * space.filled[1] + y; }
  };

  // What comes back has its real and imaginary parts exchanged.
  LineArray<Real> in_bands(const Piece& piece, bool is_back) const {
    const Space& space = piece.space;
    const std::int64_t value = 2 * lanes_;
    Real* const first = reinterpret_cast<Real*>(space.first) +
                        (piece.component * bands_ * space.band_pitch + piece.first_row()) * value;
    return {is_back ? first + lanes_ : first,
            2,
            is_back ? -lanes_ : lanes_,
            1,
            value,
            space.filled[1] * value,
            space.band_pitch * value};
  }
  static LineArray<Real> in_elements(void* first, const Extents& strides) {
    return {static_cast<Real*>(first), parts, 1, parts * strides[0], parts * strides[1],
            parts * strides[2]};
  }

  // Calls visit(place in the grid, count, place in the copy, width) for each row of a piece's dense
  // copy. The lines of a folded piece are that copy's columns, and the grid may end within them.
  template <class Visit>
  void for_each_run(const Piece& piece, Element* copy, Visit visit) const {
    const std::int64_t n = piece.space.filled[0];
    for (std::int64_t r = 0; fold_ == 1 && r < piece.planes * piece.lines; ++r)
      visit(piece.row(piece.first_row() + r), n, copy + r * n, n);
    for (std::int64_t r = 0; fold_ > 1 && r < piece.planes * n; ++r) {
      const std::int64_t x = std::min(r % n * fold_ + piece.y, piece.space.extents[0]);
      visit(piece.row(piece.z + r / n) + x * piece.grid.stride[0] * bytes_in<Element>,
            std::min(piece.space.extents[0] - x, piece.lines), copy + r * piece.lines, piece.lines);
    }
  }

  // It goes through a dense copy if it is folded, or is to be added.
  template <bool IsBack>
  void move_piece(const Piece& piece, const LinePlan<Real>& plan, bool adds,
                  std::byte* buffer) const {
    LineSet<Real> lines;
    lines.first_line = piece.y;
    lines.outer = piece.planes;
    lines.across = piece.lines;
    lines.prefetches = piece.space.bands_bytes > mebibyte;
    if (fold_ > 1) lines.twiddles = twiddles_[IsBack ? 1 : 0]->table();
    const auto transform = [&](const LineArray<Real>& elements) {
      lines.from = IsBack ? in_bands(piece, true) : elements;
      lines.to = IsBack ? elements : in_bands(piece, false);
      run_.transform(plan.steps(), lines, buffer);
    };
    const auto [along, across, outer] = piece.grid.stride;
    if (fold_ == 1 && !adds)
      return transform(in_elements(piece.row(piece.first_row()), {along, across, outer}));

    auto* const copy = reinterpret_cast<Element*>(buffer + row_buffer_bytes());
    const std::int64_t n = piece.space.filled[0];
    const std::int64_t stride = along;
    if constexpr (!IsBack) {
      for_each_run(piece, copy, [&](std::byte* from, auto count, Element* to, auto width) {
        load_row(from, stride, count, to);
        std::fill(to + count, to + width, Element{});
      });
    }
    transform(in_elements(copy, fold_ > 1 ? Extents{piece.lines, 1, n * piece.lines}
                                          : Extents{1, n, n * piece.lines}));
    if constexpr (IsBack) {
      for_each_run(piece, copy, [&](std::byte* to, auto count, Element* from, auto /*width*/) {
        store_row(from, count, to, stride, adds);
      });
    }
  }

  // Transforms between a grid's rows and the bands.
  template <bool IsBack>
  void move_rows(ShareOut share_out, const LinePlan<Real>& plan, const Grid& grid, int components,
                 const Space& space, bool adds) const {
    const Extents& n = space.filled;
    const std::int64_t cuts = std::max<std::int64_t>(1, n[1] / lines_in_a_piece);
    const std::int64_t planes = std::max<std::int64_t>(1, 2 * lines_in_a_piece / (n[1] + 1));
    const std::int64_t layers = divide_up(n[2], planes);
    share_out(components * layers * cuts, [&](std::int64_t index, int worker) {
      const std::int64_t z = index / cuts % layers * planes;
      const std::int64_t y = index % cuts * lines_in_a_piece;
      move_piece<IsBack>({space, grid, index / cuts / layers, z, y, std::min(planes, n[2] - z),
                          index % cuts + 1 < cuts ? lines_in_a_piece : n[1] - y},
                         plan, adds, space.first + space.bytes(worker));
    });
  }

  const LaneKernels& kernels_;
  const KernelsIn<Real>& run_ = kernels_in<Real>(kernels_);
  const std::int64_t lanes_ = lanes_of<Real>(kernels_);
  const Extents extents_, periods_;
  const std::int64_t fold_;
  const Extents lengths_;  // The periods after folding.
  const std::int64_t frequencies_, bands_;
  const LinePlan<Real> whole_rows_, rows_, rows_back_, along_y_, along_z_;
  // If it is folded, these serve the forward and the backward transform.
  std::array<std::optional<RootTables<double>>, 2> roots_;
  std::array<std::optional<LaneTwiddles<Real>>, 2> twiddles_;
};

}  // namespace fftlift
