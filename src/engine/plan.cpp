#include "engine/plan.hpp"

#include <tuple>

#include "base/numbers.hpp"

namespace fftlift {

bool operator==(const PlanRequest& a, const PlanRequest& b) {
  const auto fields = [](const PlanRequest& r) {
    return std::tie(r.flags, r.threads, r.time_limit, r.alignments, r.imaginary_offsets, r.problem);
  };
  return fields(a) == fields(b);
}

std::size_t hash_of(const PlanRequest& request) {
  return hash_with(hash_of(request.problem), request.flags, request.threads, request.alignments[0],
                   request.alignments[1], request.imaginary_offsets[0],
                   request.imaginary_offsets[1]);
}

}  // namespace fftlift
