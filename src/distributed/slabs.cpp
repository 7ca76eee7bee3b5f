#include "distributed/slabs.hpp"

#include <algorithm>
#include <utility>

#include "base/clock.hpp"
#include "distributed/distributed_transform.hpp"

namespace fftlift::mpi {
namespace {

FftwPlan plan_on_fftw_mpi(const FftwMpi& library, const SlabCall& c, unsigned flags) {
  const auto call = [&](auto planner, auto... rest) {
    return planner(c.rank, c.n, c.howmany, c.in_block, c.out_block, c.arrays.in, c.arrays.out,
                   c.comm, rest..., flags);
  };
  return library.fftw.locked([&](const Fftw&) {
    library.fftw.has_timed_wisdom |= (flags & (flag::estimate | flag::wisdom_only)) == 0;
    if (c.kind == Kind::c2c) return call(library.plan_c2c, c.sign);
    if (c.kind == Kind::r2r) return call(library.plan_r2r, c.r2r_kinds);
    return call(c.kind == Kind::r2c ? library.plan_r2c : library.plan_c2r);
  });
}

// If they did not, FFTW would run and destroy our plans behind our back.
bool fftw_calls_reach_us() {
  static const bool reach = [] {
    const auto file_of = [](const char* name) { return file_holding(dlsym(RTLD_DEFAULT, name)); };
    if (file_of("fftw_destroy_plan") == file_of("fftlift_version")) return true;
    warn(
        "FFTW comes before libfftlift.so, so MPI plans stay on FFTW. Link with -lfftlift_mpi "
        "-lfftlift first");
    return false;
  }();
  return reach;
}

bool may_have_gpu(const Engine& engine) {
  return std::any_of(engine.ways().begin(), engine.ways().end(), [](const auto& way) {
    return way->processor == Processor::gpu && way->may_be_present() && !way->retired();
  });
}

bool may_gain(Engine& engine, const SlabCall& call) {
  double points = static_cast<double>(call.howmany) / group_of(call.comm).size;
  for (int d = 0; d < call.rank; ++d) points *= static_cast<double>(call.n[d]);
  return local_steps_may_gain(engine.settings().route, points);
}

SlabRequest request_of(const SlabCall& call) {
  Problem kind{call.precision, call.kind, call.sign == forward_sign ? forward_sign : backward_sign};
  kind.in_place = call.arrays.in == call.arrays.out;
  for (int d = 0; d < call.rank; ++d) {
    kind.dims.push_back({call.n[d], 0, 0});
    if (call.kind == Kind::r2r) kind.r2r_kinds.push_back(call.r2r_kinds[d]);
  }
  return {kind,
          call.howmany,
          call.in_block,
          call.out_block,
          (call.flags & flag::mpi_transposed_in) != 0,
          (call.flags & flag::mpi_transposed_out) != 0};
}

// Returns null, on all ranks, if any lacks memory or a plan.
std::unique_ptr<DistributedTransform> distribute(const FftwMpi& library, const SlabCall& call,
                                                 unsigned flags) {
  DistributedPlan plan = distributed_plan_of(request_of(call), group_of(call.comm));
  std::shared_ptr<Scratch> scratch;
  try {
    scratch = std::make_shared<Scratch>(plan.scratch_bytes, group_of(call.comm).size);
  } catch (const Error& error) {
    warn(std::string(error.what()) + ", so it stays on FFTW");
  }
  if (!on_all_ranks(scratch != nullptr, call.comm)) return nullptr;
  auto made = std::make_unique<DistributedTransform>(
      LocalSteps{library.engine, library.own, call.precision}, std::move(plan), scratch);
  made->all_ranks = std::make_unique<Communicator>(call.comm, 0);
  if (!on_all_ranks(made->plan_steps(call.arrays, {made->all_ranks->comm}, flags & ~flag::mpi_all),
                    call.comm))
    return nullptr;
  scratch->close_to_others();
  return made;
}

}  // namespace

// Every choice here is the same on all ranks, whatever their own settings.
SlabPlan plan_slabs(const FftwMpi& library, const SlabCall& call) {
  if (call.rank < 2 || call.howmany < 1 || !request_of(call).is_regular(group_of(call.comm)) ||
      on_all_ranks(!may_gain(library.engine, call), call.comm) ||
      !on_all_ranks(fftw_calls_reach_us(), call.comm)) {
    return {plan_on_fftw_mpi(library, call, call.flags)};
  }

  // FFTW-MPI plans as it was asked to, so its answer and its wisdom are the same on every route. A
  // program that has the wisdom expects no wait, so its steps are then estimated.
  const bool only_wisdom = (call.flags & flag::wisdom_only) != 0;
  const unsigned quick = flag::estimated(call.flags & ~flag::wisdom_only);
  FftwPlan handle = (call.flags & flag::estimate) == 0
                        ? plan_on_fftw_mpi(library, call, call.flags | flag::wisdom_only)
                        : nullptr;
  const bool was_known = handle != nullptr;
  if (!was_known) handle = plan_on_fftw_mpi(library, call, call.flags);
  if (handle == nullptr) return {};
  std::unique_ptr<DistributedTransform> steps;
  const double start = now();
  library.fftw.leaving_no_wisdom(
      [&] { steps = distribute(library, call, was_known || only_wisdom ? quick : call.flags); });
  library.engine.count_cost(now() - start);
  if (!steps) return {handle};
  auto whole = library.fftw.own_mpi_plan(handle);
  if (on_all_ranks(library.engine.settings().route == RouteMode::automatic, call.comm))
    steps->choice.emplace(!on_all_ranks(!may_have_gpu(library.engine), call.comm));
  steps->handle = whole->handle();
  steps->arrays = call.arrays;
  steps->whole = std::move(whole);
  return {steps->handle, PlanPointer(steps.release())};
}

}  // namespace fftlift::mpi
