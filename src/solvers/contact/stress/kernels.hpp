// The kernels of subsurface stress. A convolution gives three responses at a time, which make a
// group. Its pairs have the load varying fastest. See device/kernel.hpp.
#pragma once

#include "solvers/contact/compliance.hpp"
#include "solvers/contact/stress/response.hpp"
#include "solvers/kernels.hpp"

namespace fftlift::contact {

constexpr int group_size = 3;

struct GroupAtDepth {
  Depth depth;
  int group;
  int loads;  // It is 1 for the pressure alone.

  // Calls visit(pair, load, response). The last two are constants once the loops are unrolled.
  template <class Visit>
  FFTLIFT_INLINE void for_each_pair(Visit visit) const {
    FFTLIFT_UNROLL_EVERYWHERE
    for (int response = 0; response < response_count; ++response) {
      FFTLIFT_UNROLL_EVERYWHERE
      for (int load = 0; load < load_count; ++load) {
        if (response / group_size == group && load < loads)
          visit(std::int64_t{response % group_size} * loads + load, load, response);
      }
    }
  }
};

// The corners of the elements at offsets that are not negative, as a grid one larger each way.
struct StressCorners : GroupAtDepth {
  std::int64_t count, width;
  Vector spacing;
  double* corners;

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    const std::int64_t row = i / width;
    const Corner corner((static_cast<double>(i - row * width) - 0.5) * spacing.x,
                        (static_cast<double>(row) - 0.5) * spacing.y, depth.z, spacing);
    for_each_pair([&](std::int64_t pair, int load, int response) {
      corners[pair * count + i] = response_to(load, response, corner, depth);
    });
  }
};

// Sums each element's corners. Each pair is even or odd in x and in y, which gives the other
// offsets.
struct StressKernel : GroupAtDepth {
  std::int64_t count, width, height;  // These are the sizes of the grid.
  const double* corners;
  double* values;

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    const std::int64_t y = i / width;
    const std::int64_t x = i - y * width;
    const std::int64_t pitch = 2 * width - 1;
    for_each_pair([&](std::int64_t pair, int load, int response) {
      const double* const low = corners + (pair * (height + 1) + y) * (width + 1) + x;
      const double* const high = low + width + 1;
      const double value = (high[1] - high[0]) - (low[1] - low[0]);
      const int axes = axis_of_load(load) + axes_of_response(response);
      const double sign_x = axes / X % 2 == 0 ? 1 : -1;
      const double sign_y = axes % X / Y % 2 == 0 ? 1 : -1;
      double* const middle = values + (pair * (2 * height - 1) + height - 1) * pitch + width - 1;
      middle[-y * pitch - x] = sign_x * sign_y * value;
      middle[-y * pitch + x] = sign_y * value;
      middle[y * pitch - x] = sign_x * value;
      middle[y * pitch + x] = value;
    });
  }
};

// Two periodic kernels that move a grid on by one element, in x and in y, and then zeros.
struct UnitShifts {
  std::int64_t count, width, height;
  double* values;

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    const std::int64_t grid = width * height;
    values[i] = i == 1 % width || i == grid + width % grid ? 1 : 0;
  }
};

// Writes a group's spectra on a periodic surface. Each method keeps the frequencies in an order of
// its own, so they are read from the spectra of the two shifts, which are scale exp(-i k.spacing).
struct PeriodicStress : GroupAtDepth {
  // These describe one pair of components, as in ConvolutionMethod::Needs.
  std::int64_t count, lanes;
  Vector elements, spacing;
  Vector offset;  // The observers lie this far from the elements' centres.
  const double* shifts;
  double* spectra;

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    const std::int64_t place = 2 * i - i % lanes;
    const double* const by_x = shifts + place;
    const double* const by_y = by_x + 2 * count;
    const double scale = std::hypot(by_x[0], by_x[lanes]);
    const Vector waves{std::rint(std::atan2(-by_x[lanes], by_x[0]) / (2 * pi) * elements.x),
                       std::rint(std::atan2(-by_y[lanes], by_y[0]) / (2 * pi) * elements.y)};
    for_each_pair([&](std::int64_t pair, int load, int response) {
      const bool is_mean = waves.x == 0 && waves.y == 0;
      spectra[2 * pair * count + place] =
          is_mean ? scale * response_to_uniform(load, response, depth) : 0;
      spectra[2 * pair * count + place + lanes] = 0;
    });
    if (waves.x == 0 && waves.y == 0) return;
    // The shortest wave along an axis is half of each of the two that run either way.
    const int ways_x = 2 * std::fabs(waves.x) == elements.x ? 2 : 1;
    const int ways_y = 2 * std::fabs(waves.y) == elements.y ? 2 : 1;
    FFTLIFT_NO_UNROLL
    for (int way = 0; way < ways_x * ways_y; ++way) {
      add_wave({(way % ways_x == 0 ? 2 : -2) * pi * waves.x / (elements.x * spacing.x),
                (way / ways_x == 0 ? 2 : -2) * pi * waves.y / (elements.y * spacing.y)},
               scale / (ways_x * ways_y), spectra + place);
    }
  }

 private:
  FFTLIFT_INLINE void add_wave(Vector k, double weight, double* first) const {
    const Wave wave(k, depth.z);
    const Complex<double> phase{weight * std::cos(dot(k, offset)),
                                weight * std::sin(dot(k, offset))};
    for_each_pair([&](std::int64_t pair, int load, int response) {
      const Complex<double> value = response_to(load, response, wave, depth) * phase;
      first[2 * pair * count] += value.re;
      first[2 * pair * count + lanes] += value.im;
    });
  }
};

// Von Mises's stress, and for each element the greatest so far with the index of its depth.
struct KeepPeak {
  std::int64_t count;
  const double* stress;
  double* von_mises;
  double* peak;
  int* peak_depth;
  int depth;

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    const double value = von_mises[i] = von_mises_of(stress + i, count);
    if (depth > 0 && value <= peak[i]) return;
    peak[i] = std::isnan(value) ? HUGE_VAL : value;
    peak_depth[i] = depth;
  }
};

// A point that is anywhere under a free surface.
struct Observer {
  Vector place;  // It is counted in elements, from the grid's first corner.
  Depth depth;
};

// Each of a point's `parts` sums over some of the grid's corners. A corner's weight is the mixed
// difference of the loads on the four elements around it.
struct SumOverCorners {
  std::int64_t count, parts, width, height;
  Vector spacing;
  int load_grids;
  const double* loads;
  const Observer* observers;
  double* sums;  // Each index has `response_count` sums.

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    const Observer observer = observers[i / parts];
    Sums<response_count> total{};
    for (std::int64_t corner = i % parts; corner < (width + 1) * (height + 1); corner += parts)
      add(corner % (width + 1), corner / (width + 1), observer, total);
    for (int k = 0; k < response_count; ++k) sums[i * response_count + k] = total[k];
  }

 private:
  FFTLIFT_INLINE double load_at(int load, std::int64_t x, std::int64_t y) const {
    const bool exists = load < load_grids && x >= 0 && y >= 0 && x < width && y < height;
    return exists ? loads[(load * height + y) * width + x] : 0;
  }
  FFTLIFT_INLINE void add(std::int64_t x, std::int64_t y, const Observer& observer,
                          Sums<response_count>& total) const {
    Sums<load_count> weights{};
    FFTLIFT_UNROLL
    for (int load = 0; load < load_count; ++load) {
      weights[load] = (load_at(load, x, y) - load_at(load, x - 1, y)) -
                      (load_at(load, x, y - 1) - load_at(load, x - 1, y - 1));
    }
    if (weights[0] == 0 && weights[1] == 0 && weights[2] == 0) return;
    const Corner corner((observer.place.x - static_cast<double>(x)) * spacing.x,
                        (observer.place.y - static_cast<double>(y)) * spacing.y, observer.depth.z,
                        spacing);
    FFTLIFT_UNROLL_EVERYWHERE
    for (int response = 0; response < response_count; ++response) {
      FFTLIFT_UNROLL_EVERYWHERE
      for (int load = 0; load < load_count; ++load)
        total[response] += weights[load] * response_to(load, response, corner, observer.depth);
    }
  }
};

// It has one index for each response of each point.
struct AddParts {
  std::int64_t count, parts;
  const double* sums;
  double* responses;

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    const double* const first =
        sums + i / response_count * parts * response_count + i % response_count;
    double total = 0;
    for (std::int64_t part = 0; part < parts; ++part) total += first[part * response_count];
    responses[i] = total;
  }
};

// This picks the responses out of whole grids, at the given elements.
struct PickPoints {
  std::int64_t count, grid;
  const double* grids;
  const std::int64_t* elements;
  double* responses;

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    responses[i] = grids[i % response_count * grid + elements[i / response_count]];
  }
};

using StressKernels = KernelList<solver_module, StressCorners, StressKernel, UnitShifts,
                                 PeriodicStress, KeepPeak, SumOverCorners, AddParts, PickPoints>;

}  // namespace fftlift::contact
