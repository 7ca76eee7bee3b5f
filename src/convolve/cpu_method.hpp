#pragma once

#include <algorithm>

#include "base/crew.hpp"
#include "base/guest.hpp"
#include "convolve/grid_rows.hpp"
#include "convolve/kernels.hpp"
#include "convolve/method.hpp"

namespace fftlift {

// The rows that hold data are transformed one by one. Then a band of their frequencies at a time is
// padded, transformed along y and z, multiplied and transformed back while it is in the cache.
template <class Element>
class CpuMethod final : public ConvolutionMethod {
 public:
  using Real = RealOf<Element>;
  using Value = Complex<Real>;

  CpuMethod(const Convolution& convolution, OwnLibrary& library, Crew& crew)
      : crew_(crew),
        convolution_(convolution),
        periods_(smooth_periods(convolution)),
        frequencies_(is_complex<Element> ? periods_[0] : periods_[0] / 2 + 1),
        band_(round_up<std::int64_t>(
            std::clamp<std::int64_t>(8192 / (periods_[1] * periods_[2]), 1, frequencies_), 4)),
        pitch_(round_up(frequencies_, band_)),
        plane_(band_ * periods_[1] + (periods_[2] > 1 ? 4 : 0)),
        band_size_(plane_ * periods_[2]),
        x_forward_(library, problem(is_complex<Element> ? Kind::c2c : Kind::r2c, forward_sign,
                                    {periods_[0], 1, 1}, {1, 1, 1})),
        x_inverse_(library, problem(is_complex<Element> ? Kind::c2c : Kind::c2r, backward_sign,
                                    {periods_[0], 1, 1}, {1, 1, 1})),
        y_forward_(library, along_y(forward_sign)),
        y_inverse_(library, along_y(backward_sign)),
        z_forward_(library, along_z(forward_sign)),
        z_inverse_(library, along_z(backward_sign)) {}

  Needs needs() const override {
    const auto bytes = [](std::int64_t values) {
      return static_cast<std::size_t>(values) * sizeof(Value);
    };
    return {
        bytes(pitch_ / band_ * band_size_ * convolution_.pairs()),
        bytes(scratch_size(convolution_.extents(), components_)),
        bytes(scratch_size(periods_, 1) + volume_of(periods_) / (is_complex<Element> ? 1 : 2) + 1),
        1 / static_cast<double>(volume_of(periods_))};
  }

  void load(const Grid& kernel, std::byte* spectrum, std::byte* scratch) override {
    Team team(*this, scratch, 1);
    Value* const laid_out = reinterpret_cast<Value*>(scratch) + scratch_size(periods_, 1);
    for (int pair = 0; pair < convolution_.pairs(); ++pair) {
      const auto wrap =
          wrap_kernel<Element>(convolution_, kernel, pair, periods_, needs().scale, laid_out);
      for (std::int64_t i = 0; i < wrap.count; ++i) wrap(i);
      transform_rows(dense_grid(laid_out, periods_), periods_, 1, team);
      team.share_out(pitch_ / band_, 1, [&](std::int64_t band, const Scratch& space) {
        transform_band(team.rows + band * band_, periods_, space.spare,
                       kernel_band(spectrum, band * band_) + pair * band_size_);
      });
    }
  }

  void apply(std::byte* spectrum, std::byte* scratch, const Grid& in, const Grid& out,
             bool adds) override {
    const Extents extents = convolution_.extents();
    const std::int64_t component_size = pitch_ * extents[1] * extents[2];
    Team team(*this, scratch, components_);
    transform_rows(in, extents, convolution_.inputs, team);
    team.share_out(pitch_ / band_, 1, [&](std::int64_t band, const Scratch& space) {
      const std::int64_t first = band * band_;
      for (int c = 0; c < convolution_.inputs; ++c) {
        transform_band(team.rows + c * component_size + first, extents, space.spare,
                       space.bands + c * band_size_);
      }
      const MultiplySpectra<Real> multiply{band_size_, convolution_.inputs, convolution_.outputs,
                                           kernel_band(spectrum, first), space.bands};
      for (std::int64_t plane = 0; plane < band_size_; plane += plane_) {
        for (std::int64_t i = 0; i < band_ * periods_[1]; ++i) multiply(plane + i);
      }
      for (int c = 0; c < convolution_.outputs; ++c) {
        restore_band(space.bands + c * band_size_, space.spare, extents,
                     team.rows + c * component_size + first);
      }
    });
    team.share_out(convolution_.outputs * extents[1] * extents[2], rows_in_a_piece,
                   [&](std::int64_t row, const Scratch& space) {
                     x_inverse_.run(team.rows + row * pitch_, space.row);
                     store_row(reinterpret_cast<Element*>(space.row), extents[0],
                               row_of<Element>(out, extents, row), out.stride[0], adds);
                   });
  }

 private:
  static constexpr std::int64_t rows_in_a_piece = 8;
  static constexpr std::int64_t points_for_a_thread = 1 << 14;

  // One thread's. A band is [z][frequency][y].
  struct Scratch {
    Value* row;
    Value* spare;
    Value* bands;
  };

  // The threads of one call. No result depends on how many they are.
  class Team {
   public:
    Team(CpuMethod& method, std::byte* scratch, int components)
        : method_(method),
          each_(method.thread_size(components)),
          first_(reinterpret_cast<Value*>(scratch)),
          rows(first_ + method.most_threads_ * each_) {
      for (PrivatePlan* const plan : {&method.x_forward_, &method.x_inverse_, &method.y_forward_,
                                      &method.y_inverse_, &method.z_forward_, &method.z_inverse_})
        plan->refresh();
      if (shift_.threads() > 1) guard_.emplace();
    }

    template <class Visit>
    void share_out(std::int64_t count, std::int64_t at_once, Visit visit) {
      shift_.share_out(divide_up(count, at_once), [&](std::int64_t piece, int worker) {
        Value* const row = first_ + worker * each_;
        const Scratch space{row, row + method_.pitch_, row + method_.pitch_ + method_.band_size_};
        for (std::int64_t i = piece * at_once; i < std::min(count, (piece + 1) * at_once); ++i)
          visit(i, space);
      });
    }

   private:
    const CpuMethod& method_;
    const std::int64_t each_;
    Value* const first_;
    Crew::Shift shift_{method_.crew_, method_.most_threads_, span_of(volume_of(method_.periods_))};
    std::optional<CallerStateGuard> guard_;

   public:
    Value* const rows;  // [component][z][y][frequency]
  };

  std::int64_t thread_size(int components) const { return pitch_ + (1 + components) * band_size_; }
  std::int64_t scratch_size(const Extents& extents, int components) const {
    return most_threads_ * thread_size(components) + components * pitch_ * extents[1] * extents[2];
  }

  Value* kernel_band(std::byte* spectrum, std::int64_t first) const {
    return reinterpret_cast<Value*>(spectrum) + first / band_ * band_size_ * convolution_.pairs();
  }

  Problem problem(Kind kind, int sign, Dim along, Dim across) const {
    return {convolution_.precision, kind, sign, {along}, {across}};
  }
  Problem along_y(int sign) const {
    return problem(Kind::c2c, sign, {periods_[1], 1, 1}, {band_, periods_[1], periods_[1]});
  }
  Problem along_z(int sign) const {
    return problem(Kind::c2c, sign, {periods_[2], plane_, plane_}, {band_ * periods_[1], 1, 1});
  }

  void transform_rows(const Grid& grid, const Extents& extents, int components, Team& team) {
    team.share_out(components * extents[1] * extents[2], rows_in_a_piece,
                   [&](std::int64_t row, const Scratch& space) {
                     auto* const padded = reinterpret_cast<Element*>(space.row);
                     Value* const to = team.rows + row * pitch_;
                     std::fill(padded + extents[0], padded + periods_[0], Element{});
                     load_row(row_of<Element>(grid, extents, row), grid.stride[0], extents[0],
                              padded);
                     x_forward_.run(padded, to);
                     std::fill(to + frequencies_, to + pitch_, Value{});
                   });
  }

  void transform_band(const Value* rows, const Extents& extents, Value* spare, Value* band) {
    const bool solid = periods_[2] > 1;
    Value* const padded = solid ? band : spare;
    Value* const planes = solid ? spare : band;
    for (std::int64_t k = 0; k < band_; ++k) {
      std::fill(padded + k * periods_[1] + extents[1], padded + (k + 1) * periods_[1], Value{});
    }
    for (std::int64_t z = 0; z < extents[2]; ++z) {
      for (std::int64_t y = 0; y < extents[1]; ++y, rows += pitch_) {
        for (std::int64_t k = 0; k < band_; ++k) padded[k * periods_[1] + y] = rows[k];
      }
      y_forward_.run(padded, planes + z * plane_);
    }
    if (!solid) return;
    std::fill(planes + extents[2] * plane_, planes + band_size_, Value{});
    z_forward_.run(planes, band);
  }

  void restore_band(Value* band, Value* spare, const Extents& extents, Value* rows) {
    if (periods_[2] > 1) {
      z_inverse_.run(band, spare);
      std::swap(band, spare);
    }
    for (std::int64_t z = 0; z < extents[2]; ++z) {
      y_inverse_.run(band + z * plane_, spare);
      for (std::int64_t y = 0; y < extents[1]; ++y, rows += pitch_) {
        for (std::int64_t k = 0; k < band_; ++k) rows[k] = spare[k * periods_[1] + y];
      }
    }
  }

  Crew& crew_;
  const Convolution convolution_;
  const int components_ = std::max(convolution_.inputs, convolution_.outputs);
  const Extents periods_;
  const std::int64_t frequencies_;
  const std::int64_t band_;  // A multiple of 4, which keeps every array aligned for FFTW.
  const std::int64_t pitch_;
  const std::int64_t plane_;  // With a gap, or a line along z would fall into one set of the cache.
  const std::int64_t band_size_;
  const std::int64_t most_threads_ = std::clamp<std::int64_t>(
      std::min(volume_of(periods_) / points_for_a_thread, pitch_ / band_), 1, crew_.most_threads());
  PrivatePlan x_forward_, x_inverse_, y_forward_, y_inverse_, z_forward_, z_inverse_;
};

}  // namespace fftlift
