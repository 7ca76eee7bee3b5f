#pragma once

#include <optional>

#include "base/guest.hpp"
#include "solvers/contact/batch/chunk.hpp"
#include "solvers/driver.hpp"

namespace fftlift::contact {

// Solves many patches, chunk by chunk. Those too large for a block go to the single solver.
class Batch {
 public:
  // The caller's arrays, whatever the sizes of their structs.
  struct Patches {
    std::int64_t count;
    // Throws Error.
    FunctionRef<fftlift_contact_patch(std::int64_t)> patch;
    FunctionRef<fftlift_contact_friction(const fftlift_contact_friction*)> friction;
    FunctionRef<void(std::int64_t, const fftlift_contact_result&)> deliver;
  };

  // No kernel lasts much longer than a slice of the GPU's cycles, which are over 10^9 a second.
  static constexpr std::int64_t usual_slice = 90'000'000;
  Batch(SolverContext& context, std::optional<RouteMode> wish, std::int64_t slice = usual_slice);

  // Every patch gets its result. Then it throws Error, if any has failed.
  void solve(const Patches& patches, const fftlift_contact_batch_control& control);

 private:
  class Call;

  std::unique_ptr<Chunk::Workspace> workspace_on(Executor& executor);

  SolverContext& context_;
  const std::optional<RouteMode> wish_;
  const std::int64_t slice_;
  std::int64_t chunk_work_on_gpu_ = 1;  // It stays 1 until the GPU has been asked.
  Driver driver_;
  Chunk chunk_;
  std::vector<std::byte> returned_;
};

}  // namespace fftlift::contact
