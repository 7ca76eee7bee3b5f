#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "engine/transform.hpp"
#include "problem/problem.hpp"
#include "ways/own/extras.hpp"
#include "ways/own/fftw.hpp"
#include "ways/own/halved_real.hpp"

namespace fftlift {

// All that FFTW's planner looks at. A plan made for one request serves any equal one.
struct PlanRequest {
  Problem problem;
  unsigned flags = 0;
  int threads = 1;
  double time_limit = -1;
  std::array<int, 2> alignments{};
  std::array<std::uintptr_t, 2> imaginary_offsets{};  // Of split arrays.
};
bool operator==(const PlanRequest& a, const PlanRequest& b);
std::size_t hash_of(const PlanRequest& request);

// Work of several steps that another of our libraries does in a plan's place.
struct Composite : Resource {
  virtual void execute(const Arrays& arrays) = 0;
};

// A real FFTW plan and what fftlift knows about it.
struct Plan {
  Plan(const Fftw& library, FftwPlan made) : fftw(library), handle(made) {}
  ~Plan() {
    for (FftwPlan made : {handle, second_handle}) {
      if (made != nullptr) fftw.destroy_plan(made);
    }
  }
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  // On FFTW.
  void execute_on(const Arrays& these) const {
    if (halved) return halved->execute(fftw, handle, second_handle, these);
    if (extras) return extras->execute(fftw, handle, these);
    fftw.execute_on(handle, request.problem.kind, request.problem.split, these);
  }

  const Fftw& fftw;
  FftwPlan handle;
  std::shared_ptr<Transform> transform;
  Arrays arrays;  // The present owner's. FFTW's plan remembers those of the first.
  PlanRequest request;

  // For DFTI, one of these at most.
  std::unique_ptr<const Extras> extras;
  std::unique_ptr<const HalvedReal> halved;
  FftwPlan second_handle = nullptr;  // For `halved`.

  std::unique_ptr<Composite> composite;  // For FFTW-MPI, whose own plan is then only a name.

  // The state of FFTW's planner when the plan was made.
  int rigour = 0;
  std::uint64_t wisdom_changes = 0;
  std::uint64_t cleanups = 0;
};

}  // namespace fftlift
