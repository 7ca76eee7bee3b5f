#pragma once

#include <cstdint>
#include <vector>

#include "solvers/contact/batch/lane_patches.hpp"
#include "solvers/contact/kernels.hpp"
#include "solvers/contact/task.hpp"
#include "ways/executor.hpp"

namespace fftlift::contact {

// As many patches of a batch as travel together, in one buffer: their inputs, their jobs and their
// outputs. The caller's arrays are written only once all has come back.
class Chunk {
 public:
  struct Patch {
    std::int64_t index;  // This is its place in the batch.
    Task task;
    BlockShape shape;
    std::size_t job;
  };

  // An executor's memory for chunks. It only grows.
  struct Workspace final : Resource {
    Workspace(Executor& own, const LaneKernels& kernels) : executor(own), on_lanes(kernels) {}

    Executor& executor;
    LanePatches on_lanes;  // For the host.
    // One launch does this much work at most, as in SolvePatches.
    std::int64_t slice = INT64_MAX / 2;
    Memory buffer, blocks;
    std::size_t buffer_bytes = 0, blocks_bytes = 0;
  };

  void clear();
  void add(std::int64_t index, const Task& task, const BlockShape& shape);
  const std::vector<Patch>& patches() const { return patches_; }
  std::int64_t work() const { return work_; }
  std::size_t bytes() const { return input_bytes_ + patches_.size() * sizeof(Job) + output_bytes_; }

  // This is called after the last `add`.
  void pack();
  // The jobs and the outputs come back in `returned`.
  void solve(Workspace& space, std::vector<std::byte>& returned) const;
  Task::Answer answer_for(const Patch& patch, std::vector<std::byte>& returned) const;

 private:
  std::vector<SolvePatches> plan_launches(const Executor::Capacity& capacity,
                                          FunctionRef<ConvolverRoom(const Job&)> room_for) const;
  const Job* packed_jobs() const {
    return reinterpret_cast<const Job*>(sent_.data() + input_bytes_);
  }

  std::vector<Patch> patches_;
  std::size_t input_bytes_ = 0;
  std::size_t output_bytes_ = 0;
  std::int64_t work_ = 0;
  std::vector<std::byte> sent_;
};

}  // namespace fftlift::contact
