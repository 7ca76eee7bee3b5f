#pragma once

#include <array>
#include <memory>
#include <vector>

#include "distributed/exchanger.hpp"
#include "distributed/fftw_mpi.hpp"
#include "layout/distribution.hpp"
#include "route/joint_choice.hpp"

namespace fftlift::mpi {

// Scratch holds results between steps. Transforms that never run at once may share it.
struct Scratch {
  // Throws Error.
  Scratch(const std::array<std::size_t, 2>& bytes, int ranks);
  // This is called once all exchanges on it are planned.
  void close_to_others();

  std::array<SharedMemory, 2> arrays;
};

struct LocalSteps {
  Engine& engine;
  Engine::Own& own;
  Precision precision;
};

// Runs a distributed plan: its transforms through the router, and its exchanges. A rank makes the
// same exchanges whichever way does its transforms.
class DistributedTransform final : public Plan {
 public:
  DistributedTransform(const LocalSteps& library, DistributedPlan plan,
                       std::shared_ptr<Scratch> scratch);

  // All ranks call this together. Returns false if FFTW refuses a step on this one. The flags may
  // let it overwrite the arrays.
  bool plan_steps(const Arrays& on, const std::vector<MPI_Comm>& groups, unsigned flags);

  // Throws Error only where a single process could not go on either. The others would wait for
  // this rank, so the caller must end the job.
  void execute(const Arrays& on) override;

  // FFTW-MPI's own plan for the whole, if the caller holds one.
  std::unique_ptr<OwnPlan> whole;
  std::unique_ptr<Communicator> all_ranks;  // That plan runs on these ranks.
  // It is set if the ranks choose between that plan and the steps by timing.
  std::optional<JointChoice> choice;

 private:
  struct Planned {
    PlanPointer plan;            // Null where there is nothing to do.
    std::array<int, 3> suits{};  // FFTW requires these to be the same in all arrays of a plan.
  };

  void run_steps(const Arrays& on);
  Arrays arrays_of(const DistributedPlan::Step& step, const Arrays& on) const;
  std::array<int, 3> character_of(const Arrays& on) const;
  PlanPointer plan_local(const DistributedPlan::Step& step, const Arrays& on, unsigned flags);

  const LocalSteps library_;
  const DistributedPlan plan_;
  const std::shared_ptr<Scratch> scratch_;
  std::vector<Planned> planned_;
  unsigned flags_ = 0;
};

}  // namespace fftlift::mpi
