#pragma once

#include <array>
#include <memory>
#include <vector>

#include "distributed/fftw_mpi.hpp"
#include "layout/distribution.hpp"

namespace fftlift::mpi {

// For results between steps. Courses that never run at once may share it.
using Scratch = std::array<Memory, 2>;
// Throws Error.
std::shared_ptr<Scratch> scratch_for(const std::array<std::size_t, 2>& bytes);

// Runs a course: its transforms on the engine, and its exchanges on FFTW-MPI's transposes. A rank
// makes the same exchanges whichever side does its transforms.
class DistributedTransform final : public Composite {
 public:
  DistributedTransform(const FftwMpi& library, DistributedPlan plan,
                       std::shared_ptr<Scratch> scratch);
  ~DistributedTransform() override;

  // By all ranks together. Returns false if FFTW refuses a step on this one. The flags may let it
  // overwrite the arrays.
  bool plan(const Arrays& arrays, const std::vector<MPI_Comm>& groups, unsigned flags);

  // Throws Error only where a single process could not go on either. The others would wait for
  // this rank, so the caller must end the job.
  void execute(const Arrays& arrays) override;

 private:
  struct Planned {
    std::unique_ptr<Plan> plan;  // Null where there is nothing to do.
    std::array<int, 3> suits{};  // What FFTW requires to be the same in all arrays.
  };

  Arrays arrays_of(const DistributedPlan::Step& step, const Arrays& arrays) const;
  std::array<int, 3> character_of(const Arrays& arrays) const;
  std::unique_ptr<Plan> plan_local(const DistributedPlan::Step& step, const Arrays& arrays,
                                   unsigned flags);
  void run_local(std::size_t index, const Arrays& arrays);
  void release(std::unique_ptr<Plan> plan);

  const FftwMpi& library_;
  const DistributedPlan plan_;
  const std::shared_ptr<Scratch> scratch_;
  std::vector<Planned> planned_;
  unsigned flags_ = 0;
};

}  // namespace fftlift::mpi
