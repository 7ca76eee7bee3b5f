#pragma once

#include <array>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "base/crew.hpp"
#include "base/guest.hpp"
#include "engine/device_arrays.hpp"
#include "engine/plan.hpp"
#include "engine/router.hpp"

namespace fftlift {

class Engine;
class Heap;
class PlanPool;
class PostponedPlanning;

// What all plans of one canonical problem and thread count share.
struct Transform : Work {
  Transform(Engine& engine, Problem canonical_problem, const OwnLibrary& library,
            bool replaces_older_library);

  void prepare(std::size_t way, const Prepared& done) override { transformers[way]->prepare(done); }

  // `own` is the library's plan for `as_asked`, of which `problem` is the canonical form. The last
  // is as for a TransformCall.
  virtual void execute(const Problem& as_asked, const OwnPlan& own, const Arrays& on,
                       const FunctionRef<void()>* older_library);
  void execute_on_device(const Arrays& on, const Residence& residence);

  Gpu& gpu;
  DeviceArrays& device_arrays;
  Router& router;
  Crew& crew;
  const Problem problem;
  const int threads;
  const bool has_older_library;
  const std::size_t bytes;  // This counts its input and its output.
  Heap* heap = nullptr;     // Null unless its arrays are of a size to be kept there.
  // These are the spans of the input and the output, gaps included.
  std::array<std::size_t, 2> array_bytes{};
  Policy policy;      // It does not change once the ways are known.
  std::string label;  // Profilers show this name.
  std::vector<std::unique_ptr<Transformer>> transformers;  // One for each way.
  bool suits_kernels = false;                     // One of those needs no plan of the own library.
  std::size_t kept_bytes = 0;                     // Those keep this much memory.
  std::unique_ptr<ResidentTransformer> resident;  // It is made in a turn of the GPU.
  std::atomic<bool> had_a_plan_destroyed{false};
  std::atomic<Span> span_on_device{Span::open};
  // The most thorough planning so far. Plans older than that may be slower than a new one would be.
  int rigour = 0;
};

// All that the own library's planner looks at. A plan made for one request serves any equal one.
struct PlanRequest {
  Problem problem;
  unsigned flags = 0;
  int threads = 1;
  double time_limit = -1;
  std::array<int, 2> alignments{};
  std::array<std::int64_t, 2> imaginary_offsets{};  // Only split arrays have these.
  // The real plan remembers its arrays, and a program that holds it may run it without us.
  std::array<void*, 2> bound_to{};

  auto fields() const {
    return std::tie(flags, threads, time_limit, alignments, imaginary_offsets, bound_to, problem);
  }
};

// The own library's plan, and the other ways of doing the same.
struct TransformPlan final : Plan {
  TransformPlan(PlanPool* its_pool, PlanRequest its_request, std::unique_ptr<OwnPlan> own_plan,
                std::shared_ptr<Transform> shared,
                std::shared_ptr<PostponedPlanning> later = nullptr);

  void execute(const Arrays& on) override;
  void release() override;

  PlanPool* const pool;  // Null if it is not to be used again.
  const PlanRequest request;
  const std::unique_ptr<OwnPlan> own;
  const std::shared_ptr<Transform> transform;
  const std::shared_ptr<PostponedPlanning>
      postponed;  // It is set if `own` was estimated in place of measured.
  // These keep the values that they had when the plan was made.
  const int rigour = transform->rigour;
  const std::uint64_t wisdom_changes = own->library.wisdom_changes;
};

}  // namespace fftlift
