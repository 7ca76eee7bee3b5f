#include "solvers/contact/batch/chunk.hpp"

#include <algorithm>
#include <cstring>

#include "base/numbers.hpp"

namespace fftlift::contact {
namespace {

// The buffer begins with a queue's counter for each launch.
constexpr std::size_t counter_bytes = 64;

// By the patch alone, since the order of its sums depends on it.
int threads_for(const BlockShape& shape) {
  const int elements = shape.x.elements * shape.y.elements;
  if (elements <= 500) return elements <= 160 ? 64 : 128;
  return elements <= 1200 ? 256 : SolvePatches::max_threads;
}

std::size_t packed_bytes(const Task& task, int field) {
  return round_up(task.bytes_of(field), sizeof(double));
}

std::size_t memory_bytes_of(const Job& job, ConvolverRoom room) {
  Arena arena;
  PatchArrays{}.place(job, room, arena);
  return arena.bytes;
}

void grow(Executor& executor, Memory& memory, std::size_t& bytes, std::size_t wanted) {
  if (wanted <= bytes) return;
  bytes = 0;
  memory.reset();
  executor.require(wanted, "a batch of patches");
  memory = executor.allocate(wanted);
  bytes = wanted;
}

}  // namespace

void Chunk::clear() {
  patches_.clear();
  input_bytes_ = counter_bytes;
  output_bytes_ = 0;
  work_ = 0;
}

void Chunk::add(std::int64_t index, const Task& task, const BlockShape& shape) {
  patches_.push_back({index, task, shape, 0});
  for (int f = 0; f < field_count; ++f) {
    if (task.fields.at(static_cast<std::size_t>(f)) != nullptr)
      (f < input_count ? input_bytes_ : output_bytes_) += packed_bytes(task, f);
  }
  work_ += work_of(std::int64_t{shape.x.elements} * shape.y.elements, task.variant.has_friction());
}

// Jobs go in the order of their launches.
void Chunk::pack() {
  std::size_t input = counter_bytes;
  std::size_t output = bytes() - output_bytes_;
  sent_.resize(std::max(sent_.size(), output));
  std::fill_n(sent_.begin(), counter_bytes, std::byte{0});
  std::vector<std::pair<int, Patch*>> order;
  order.reserve(patches_.size());
  for (Patch& patch : patches_) order.emplace_back(-threads_for(patch.shape), &patch);
  std::sort(order.begin(), order.end());
  for (std::size_t place = 0; place < order.size(); ++place) {
    Patch& patch = *order[place].second;
    const Task& task = patch.task;
    patch.job = place;
    Job& job = *new (&sent_[input_bytes_ + place * sizeof(Job)])
                   Job{task.first, task.variant, patch.shape, task.compliance, task.curvature, {}};
    for (int f = 0; f < field_count; ++f) {
      const void* const field = task.fields.at(static_cast<std::size_t>(f));
      if (field == nullptr) continue;
      if (f < input_count) std::memcpy(&sent_[input], field, task.bytes_of(f));
      std::size_t& end = f < input_count ? input : output;
      job.offsets[f] = static_cast<std::uint32_t>(std::exchange(end, end + packed_bytes(task, f)));
    }
  }
}

// Registers limit a GPU's processor to `max_threads`, in as many blocks as that makes.
std::vector<SolvePatches> Chunk::plan_launches(
    const Executor::Capacity& capacity, FunctionRef<ConvolverRoom(const Job&)> room_for) const {
  constexpr std::size_t overhead = SolvePatches::fixed_shared_bytes + SolvePatches::bytes_for_sums;
  std::vector<SolvePatches> launches;
  for (const Job* job = packed_jobs(); job < packed_jobs() + patches_.size(); ++job) {
    const int threads = threads_for(job->shape);
    const int side_by_side = capacity.shared_bytes > 0 ? SolvePatches::max_threads / threads : 1;
    if (launches.empty() || launches.back().threads != threads)
      launches.emplace_back().threads = threads;
    SolvePatches& launch = launches.back();
    ++launch.job_count;
    launch.memory_bytes = std::max(launch.memory_bytes, memory_bytes_of(*job, room_for(*job)));
    const std::size_t room =
        std::max(capacity.shared_bytes / static_cast<std::size_t>(side_by_side), overhead) -
        overhead;
    launch.more_shared_bytes = std::max(launch.more_shared_bytes, job->shared_bytes_within(room));
    const auto most = static_cast<std::size_t>(
        std::min<std::int64_t>(launch.job_count, std::int64_t{capacity.processors} * side_by_side));
    launch.block_count = static_cast<std::int64_t>(
        std::clamp<std::size_t>(capacity.bytes / launch.memory_bytes, 1, most));
    // Clusters do not pack perfectly, and all must run at once.
    const bool is_few = threads == SolvePatches::max_threads &&
                        6 * launch.job_count <= static_cast<unsigned>(capacity.processors);
    launch.cluster = !is_few                                                               ? 1
                     : 12 * launch.job_count <= static_cast<unsigned>(capacity.processors) ? 8
                                                                                           : 4;
  }
  return launches;
}

void Chunk::solve(Workspace& space, std::vector<std::byte>& returned) const {
  Executor& executor = space.executor;
  if (bytes() > space.buffer_bytes) {  // The blocks may hold all the room that there is.
    space.blocks_bytes = 0;
    space.blocks.reset();
    grow(executor, space.buffer, space.buffer_bytes, bytes() + bytes() / 8);
  }
  Executor::Capacity capacity = executor.capacity();
  // A large patch or another solver may need the other half.
  capacity.bytes = capacity.bytes / 2 + space.blocks_bytes / 2;
  const bool is_host = capacity.shared_bytes == 0;
  space.on_lanes.trim();
  std::vector<SolvePatches> launches = plan_launches(capacity, [&](const Job& job) {
    return is_host ? space.on_lanes.provide_for(job) : SolvePatches::room_for(job);
  });
  for (const SolvePatches& launch : launches) {
    grow(executor, space.blocks, space.blocks_bytes,
         static_cast<std::size_t>(launch.block_count) * launch.memory_bytes);
  }

  std::byte* const buffer = space.buffer.get();
  executor.put(buffer, sent_.data(), bytes() - output_bytes_);
  auto* jobs = reinterpret_cast<Job*>(buffer + input_bytes_);
  auto* counter = reinterpret_cast<unsigned*>(buffer);
  returned.resize(std::max(returned.size(), bytes() - input_bytes_));
  auto* came_back = reinterpret_cast<Job*>(returned.data());
  for (SolvePatches& launch : launches) {
    launch.buffer = buffer;
    launch.jobs = std::exchange(jobs, jobs + launch.job_count);
    launch.drawn = counter++;
    launch.memory = space.blocks.get();
    launch.slice = space.slice;
    // The outputs follow the jobs of the last launch.
    const std::size_t wanted =
        launch.job_count * sizeof(Job) + (&launch == &launches.back() ? output_bytes_ : 0);
    Job* const own = std::exchange(came_back, came_back + launch.job_count);
    do {
      const SolvePatchesOnLanes on_lanes{launch, &space.on_lanes};
      executor.launch(is_host ? KernelList<nullptr, SolvePatchesOnLanes>::of(on_lanes)
                              : Kernels::of(launch));
      executor.get(own, launch.jobs, wanted);
      launch.goes_on = std::any_of(own, came_back,
                                   [](const Job& job) { return job.scalars.next != Phase::done; });
    } while (launch.goes_on);
  }
}

Task::Answer Chunk::answer_for(const Patch& patch, std::vector<std::byte>& returned) const {
  Task::Answer answer{reinterpret_cast<const Job*>(returned.data())[patch.job].scalars, {}};
  for (std::size_t f = input_count; f < field_count; ++f) {
    const std::size_t offset = packed_jobs()[patch.job].offsets[f];
    if (offset != 0) answer.fields.at(f) = &returned[offset - input_bytes_];
  }
  return answer;
}

}  // namespace fftlift::contact
