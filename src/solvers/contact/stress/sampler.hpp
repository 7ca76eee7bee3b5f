#pragma once

#include <array>
#include <optional>

#include "solvers/contact/stress/planes.hpp"
#include "solvers/contact/stress/query.hpp"

namespace fftlift::contact {

// Answers queries on one executor, in steps that are each short enough to hold it for.
class Sampler final : public Resource {
 public:
  Sampler(const Model& model, Executor& executor) : model_(model), executor_(executor) {}

  void begin(const Query& query);
  // Writes some more of the query's outputs. It returns false after the last.
  bool advance(const Query& query);
  // The greatest of von Mises's stress, and its place.
  const fftlift_contact_peak& peak() const { return peak_; }

 private:
  // Memory that only grows.
  struct Buffer {
    Memory memory;
    std::size_t bytes = 0;
  };
  template <class Value>
  Value* provide(Buffer& buffer, std::int64_t count);

  void start_plane(const Query& query, std::int64_t index);
  void finish_plane(const Query& query);
  void find_peak_of_planes(const Query& query);
  std::int64_t sum_at_points(const Query& query);
  std::int64_t pick_points(const Query& query);
  void deliver_points(const Query& query, const double* responses, std::int64_t count);

  const Model& model_;
  Executor& executor_;
  std::optional<Planes> planes_;
  Buffer loads_, peaks_, peak_depths_, places_, sums_, responses_;
  std::array<Buffer, 2> grids_;      // One is fetched while the other is computed.
  std::int64_t done_ = 0;            // Depths or points.
  std::vector<std::int64_t> order_;  // The points are taken in this order.
  fftlift_contact_peak peak_{};
};

}  // namespace fftlift::contact
