#include "solvers/contact/stress/sampler.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/numbers.hpp"

namespace fftlift::contact {
namespace {

// Von Mises's stress follows the responses.
constexpr std::int64_t grids_of_a_plane = response_count + 1;
constexpr std::int64_t most_points_in_a_step = 1 << 16;

// Points on a periodic surface that share this are on one grid, which one convolution gives.
auto plane_of(const Observer& point) {
  const auto offset = [](double place) {
    return std::rint((place - std::floor(place) - 0.5) * 0x1p36) * 0x1p-36;
  };
  return std::tuple(point.depth.is_second, point.depth.z, offset(point.place.x),
                    offset(point.place.y));
}

}  // namespace

template <class Value>
Value* Sampler::provide(Buffer& buffer, std::int64_t count) {
  const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(Value);
  if (bytes > buffer.bytes) {
    buffer = {};
    executor_.require(bytes, "the stress under " + model_.grid_text());
    buffer = {executor_.allocate(bytes), bytes};
  }
  return reinterpret_cast<Value*>(buffer.memory.get());
}

void Sampler::begin(const Query& query) {
  const std::int64_t elements = model_.elements();
  done_ = 0;
  peak_ = {sizeof peak_, -1, {}, 0};
  if (query.depths != nullptr || model_.periodic) {
    if (!planes_ || planes_->loads() != query.load_grids())
      planes_.emplace(model_, query.load_grids(), executor_);
    provide<double>(grids_[0], grids_of_a_plane * elements);
  }
  auto* const loads = provide<double>(loads_, query.load_grids() * elements);
  executor_.put(loads, query.pressure, model_.grid_bytes());
  if (query.traction != nullptr)
    executor_.put(loads + elements, query.traction, 2 * model_.grid_bytes());
  if (query.depths != nullptr) {
    if (query.count > 1) provide<double>(grids_[1], grids_of_a_plane * elements);
    return start_plane(query, 0);
  }
  require_host_memory(query.places() * sizeof(std::int64_t), "the order of the points");
  order_.resize(query.places());
  std::iota(order_.begin(), order_.end(), 0);
  if (!model_.periodic) return;
  std::stable_sort(order_.begin(), order_.end(), [&](std::int64_t a, std::int64_t b) {
    return plane_of(query.observer(a)) < plane_of(query.observer(b));
  });
}

bool Sampler::advance(const Query& query) {
  if (query.depths != nullptr) {
    finish_plane(query);
    if (++done_ == query.count) find_peak_of_planes(query);
  } else {
    done_ += model_.periodic ? pick_points(query) : sum_at_points(query);
  }
  return done_ < query.count;
}

void Sampler::start_plane(const Query& query, std::int64_t index) {
  const std::int64_t elements = model_.elements();
  auto* const grids = provide<double>(grids_.at(static_cast<std::size_t>(index % 2)), 0);
  planes_->compute(query.depth_at(query.depths[index]), {}, query.groups(),
                   provide<double>(loads_, 0), grids);
  executor_.launch(StressKernels::of(KeepPeak{
      elements, grids, grids + response_count * elements, provide<double>(peaks_, elements),
      provide<int>(peak_depths_, elements), static_cast<int>(index)}));
}

void Sampler::finish_plane(const Query& query) {
  const std::int64_t elements = model_.elements();
  const auto* const grids = provide<double>(grids_.at(static_cast<std::size_t>(done_ % 2)), 0);
  std::vector<Executor::Fetch> fetches;
  const auto fetch = [&](double* output, std::int64_t first, std::int64_t count) {
    if (output == nullptr) return;
    fetches.push_back({output + done_ * count * elements, grids + first * elements,
                       static_cast<std::size_t>(count) * model_.grid_bytes()});
  };
  fetch(query.stress, 0, stress_count);
  fetch(query.displacement, stress_count, response_count - stress_count);
  fetch(query.von_mises, response_count, 1);
  executor_.get_beside(fetches, [&] {
    if (done_ + 1 < query.count) start_plane(query, done_ + 1);
  });
}

void Sampler::find_peak_of_planes(const Query& query) {
  std::vector<double> peaks(static_cast<std::size_t>(model_.elements()));
  executor_.get(peaks.data(), peaks_.memory.get(), model_.grid_bytes());
  const auto greatest = std::max_element(peaks.begin(), peaks.end());
  const std::int64_t element = greatest - peaks.begin();
  int depth = 0;
  executor_.get(&depth, provide<int>(peak_depths_, 0) + element, sizeof depth);
  const auto from_middle = [](std::int64_t index, std::int64_t count) {
    return static_cast<double>(2 * index + 1 - count) / 2;
  };
  peak_.von_mises = *greatest;
  peak_.place[0] = query.centre[0] + from_middle(element % model_.mx, model_.mx) * model_.dx;
  peak_.place[1] = query.centre[1] + from_middle(element / model_.mx, model_.my) * model_.dy;
  peak_.place[2] = query.depths[depth];
}

// The parts depend on the grid alone, so a point's bits do not depend on the other points.
std::int64_t Sampler::sum_at_points(const Query& query) {
  constexpr std::int64_t corners_in_a_step = 1 << 24;
  const std::int64_t corners = (model_.mx + 1) * (model_.my + 1);
  const auto parts = std::min<std::int64_t>(divide_up<std::int64_t>(corners, 32), 8192);
  const std::int64_t count = std::clamp<std::int64_t>(
      corners_in_a_step / corners, 1, std::min(most_points_in_a_step, query.count - done_));
  std::vector<Observer> observers;
  observers.reserve(static_cast<std::size_t>(count));
  for (std::int64_t k = 0; k < count; ++k) observers.push_back(query.observer(done_ + k));
  auto* const places = provide<Observer>(places_, count);
  auto* const sums = provide<double>(sums_, count * parts * response_count);
  auto* const responses = provide<double>(responses_, count * response_count);
  executor_.put(places, observers.data(), observers.size() * sizeof(Observer));
  executor_.launch(StressKernels::of(SumOverCorners{count * parts,
                                                    parts,
                                                    model_.mx,
                                                    model_.my,
                                                    {model_.dx, model_.dy},
                                                    query.load_grids(),
                                                    provide<double>(loads_, 0),
                                                    places,
                                                    sums}));
  executor_.launch(StressKernels::of(AddParts{count * response_count, parts, sums, responses}));
  deliver_points(query, responses, count);
  return count;
}

std::int64_t Sampler::pick_points(const Query& query) {
  const auto observer_at = [&](std::int64_t k) {
    return query.observer(order_[static_cast<std::size_t>(k)]);
  };
  const auto wrapped = [](double place, std::int64_t period) {
    return (static_cast<std::int64_t>(std::floor(place)) % period + period) % period;
  };
  const Observer first = observer_at(done_);
  const auto plane = plane_of(first);
  const std::int64_t end =
      std::min(query.count, done_ + std::max(most_points_in_a_step, model_.elements()));
  std::vector<std::int64_t> elements;
  for (std::int64_t k = done_; k < end && plane_of(observer_at(k)) == plane; ++k) {
    const Vector place = observer_at(k).place;
    elements.push_back(wrapped(place.y, model_.my) * model_.mx + wrapped(place.x, model_.mx));
  }
  const auto count = static_cast<std::int64_t>(elements.size());
  auto* const grids = provide<double>(grids_[0], 0);
  auto* const places = provide<std::int64_t>(places_, count);
  auto* const responses = provide<double>(responses_, count * response_count);
  executor_.put(places, elements.data(), elements.size() * sizeof(std::int64_t));
  planes_->compute(first.depth, {std::get<2>(plane) * model_.dx, std::get<3>(plane) * model_.dy},
                   response_count / group_size, provide<double>(loads_, 0), grids);
  executor_.launch(StressKernels::of(
      PickPoints{count * response_count, model_.elements(), grids, places, responses}));
  deliver_points(query, responses, count);
  return count;
}

void Sampler::deliver_points(const Query& query, const double* responses, std::int64_t count) {
  std::vector<double> found(static_cast<std::size_t>(count * response_count));
  executor_.get(found.data(), responses, found.size() * sizeof(double));
  for (std::int64_t k = 0; k < count; ++k) {
    const std::int64_t point = order_[static_cast<std::size_t>(done_ + k)];
    const double* const own = found.data() + k * response_count;
    const double von_mises = von_mises_of(own, 1);
    if (query.stress != nullptr)
      std::copy_n(own, stress_count, query.stress + stress_count * point);
    if (query.displacement != nullptr)
      std::copy_n(own + stress_count, 3, query.displacement + 3 * point);
    if (query.von_mises != nullptr) query.von_mises[point] = von_mises;
    if (von_mises <= peak_.von_mises) continue;
    peak_.von_mises = std::isnan(von_mises) ? HUGE_VAL : von_mises;
    std::copy_n(query.points + 3 * point, 3, peak_.place);
  }
}

}  // namespace fftlift::contact
