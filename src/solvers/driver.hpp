// A solver's work, apart from its convolutions, is in kernel bodies that compile for the GPU and as
// loops on the host. Its sums end in a few scalars that stay beside the arrays. So an iteration is
// one CUDA graph, and the host reads only whether to go on. A solver holds the GPU for one
// iteration at a time. From Hopper on, each kernel is placed while its predecessor still runs.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/clock.hpp"
#include "engine/engine.hpp"

namespace fftlift {

// What the solvers of a process share.
struct SolverContext {
  Engine& engine;
  std::atomic<std::int64_t> forgone_nanoseconds{0};  // choose_by_estimates says what this sums up.
};

inline Error cancelled_by_callback() {
  return Error("the progress callback cancelled the solve", Status::cancelled);
}

// Takes a solver through the router. The solver says what its state on an executor is, what a solve
// does with that, and how to check the result. Every member throws Error.
class Driver {
 public:
  struct Description {
    const char* label;  // Profilers show this name.
    Operation operation;
    Precision precision;
    std::int64_t nx, ny;
    std::optional<RouteMode> wish;
  };
  using MakeState = std::function<std::unique_ptr<Resource>(Executor&)>;
  using Steps = FunctionRef<void(std::size_t way)>;
  using Verify = FunctionRef<std::optional<Check>()>;

  Driver(SolverContext& context, const Description& solver, MakeState make_state);
  ~Driver();

  Route choose(const SolveSize& size) const;
  // Does `steps` on the chosen way, and from their start on the next if that fails or is wrong.
  Route run(Route chosen, Steps steps, Verify verify = no_check);
  void count(Route route, const SolveSize& size, double began);

  // Makes the state on the way that the first solve will take.
  Route prepare(const SolveSize& size);

  // A callback cannot start a solve within one.
  [[nodiscard]] std::unique_ptr<bool, void (*)(bool*)> hold() {
    if (std::exchange(solving_, true))
      reject_argument("the solver is in the middle of another solve");
    return {&solving_, [](bool* on) { *on = false; }};
  }

  // Chooses, runs and counts.
  void solve(const SolveSize& size, double began, Steps steps, Verify verify) {
    const auto held = hold();
    count(run(choose(size), steps, verify), size, began);
  }
  // A warm `start`, if any, is pointed at a copy where a wrong result may overwrite it.
  template <class Real>
  void solve(const SolveSize& size, double began, const Real*& start, Steps steps, Verify verify) {
    std::vector<Real> copy;
    if (start != nullptr && verifies()) {
      copy.assign(start, start + solver_.nx * solver_.ny);
      start = copy.data();
    }
    solve(size, began, steps, verify);
  }

  // For use inside `steps`, and on the own way inside `verify`. The state is made where it is first
  // needed. A way is held only this long, so that callbacks and other threads can use it too.
  template <class State, class Step>
  void with_state(std::size_t way, Step step) {
    with_any_state(way, [&](Resource& state) { step(static_cast<State&>(state)); });
  }

  bool is_gpu(std::size_t way) const { return work_.ways[way]->processor == Processor::gpu; }
  // Whether results from other ways than the own are checked.
  bool verifies() const { return router_.verifies(work_, own_way + 1); }

 private:
  RouteMode mode() const { return mode_with_wish(context_.engine.settings().route, solver_.wish); }
  Reckoning reckon(const SolveSize& size) const;
  void with_any_state(std::size_t way, FunctionRef<void(Resource&)> step);
  void leave(std::size_t way) { work_.ways[way]->discard(std::move(states_[way])); }

  SolverContext& context_;
  Router& router_;
  const Description solver_;
  const MakeState make_state_;
  Work work_;
  std::vector<std::unique_ptr<Resource>> states_;  // One for each way.
  bool solving_ = false;
};

}  // namespace fftlift
