// The C interfaces of the solvers.
#include "base/guest.hpp"
#include "frontends/solvers/context.hpp"
#include "frontends/status.hpp"
#include "solvers/acoustics/medium.hpp"
#include "solvers/acoustics/stepper.hpp"
#include "solvers/contact/batch/batch.hpp"
#include "solvers/contact/solver.hpp"
#include "solvers/five_point/solver.hpp"

struct fftlift_contact : fftlift::contact::Solver {
  using Solver::Solver;
};

struct fftlift_contact_batch : fftlift::contact::Batch {
  using Batch::Batch;
};

struct fftlift_five_point {
  std::unique_ptr<fftlift::rrb::Solver> solver;
};

struct fftlift_acoustics {
  std::unique_ptr<fftlift::acoustic::Stepper> stepper;
};

using namespace fftlift;

namespace {

// `solve` fills in a result whenever it fills in the arrays, even if an error follows.
template <class Result, class Solve>
fftlift_status with_result(Result* result, Solve solve) {
  Result found{};
  const fftlift_status status = status_of([&] {
    if (result != nullptr) checked_size(result, "the result");
    solve(found);
  });
  if (result != nullptr && found.size != 0) {
    found.size = result->size;
    std::memcpy(result, &found, std::min(found.size, sizeof found));
  }
  return status;
}

// A result that is left from an earlier call, or full of zeros, must not read as a success.
void mark_as_failed(fftlift_contact_result* results, std::int64_t count, fftlift_status status) {
  if (status == FFTLIFT_OK || results == nullptr) return;
  const std::size_t size = results->size;
  if (size < offsetof(fftlift_contact_result, touches_edge) || size > 4096) return;
  for (auto* place = reinterpret_cast<char*>(&results->status); count > 0; --count, place += size)
    std::memcpy(place, &status, sizeof results->status);
}

template <class Solve>
fftlift_status with_contact_result(fftlift_contact_result* result, Solve solve) {
  const fftlift_status status = with_result(result, solve);
  mark_as_failed(result, 1, status);
  return status;
}

fftlift_contact_friction read_friction(const fftlift_contact_friction* friction) {
  return read_sized(friction, "the friction");
}

acoustic::Stepper& stepper_in(fftlift_acoustics* handle) {
  return *required(handle, "the stepper")->stepper;
}

}  // namespace

fftlift_status fftlift_contact_create(fftlift_contact** solver,
                                      const fftlift_contact_options* options) {
  return status_of([&] {
    const CallerStateGuard guard;
    *required(solver, "the place for the solver") = nullptr;
    const auto chosen = read_sized(options, "the options");
    *solver = new fftlift_contact(context(), chosen, wish_of(chosen.route));
  });
}

void fftlift_contact_destroy(fftlift_contact* solver) { delete solver; }

fftlift_status fftlift_contact_solve(fftlift_contact* solver, const double* gap,
                                     const fftlift_contact_load* load, double* pressure,
                                     double* displacement, fftlift_contact_result* result) {
  return with_contact_result(result, [&](fftlift_contact_result& found) {
    required(solver, "the solver")
        ->solve({gap, read_sized(load, "the load"), std::nullopt,
                 required(pressure, "the pressure"), displacement},
                found);
  });
}

fftlift_status fftlift_contact_solve_friction(fftlift_contact* solver, const double* gap,
                                              const fftlift_contact_load* load,
                                              const fftlift_contact_friction* friction,
                                              double* pressure, double* traction, double* slip,
                                              int* state, fftlift_contact_result* result) {
  return with_contact_result(result, [&](fftlift_contact_result& found) {
    required(solver, "the solver")
        ->solve({gap, read_sized(load, "the load"), read_friction(friction),
                 required(pressure, "the pressure"), nullptr, required(traction, "the traction"),
                 slip, state},
                found);
  });
}

fftlift_status fftlift_contact_stress(fftlift_contact* solver,
                                      const fftlift_contact_subsurface* request,
                                      fftlift_contact_peak* peak) {
  return with_result(peak, [&](fftlift_contact_peak& found) {
    found = {sizeof found, NAN, {NAN, NAN, NAN}, 0};
    found = required(solver, "the solver")->find_stress(read_sized(request, "the request"));
  });
}

fftlift_status fftlift_contact_batch_create(fftlift_contact_batch** batch, int route) {
  return status_of([&] {
    *required(batch, "the place for the batch") = nullptr;
    *batch = new fftlift_contact_batch(context(), wish_of(route));
  });
}

void fftlift_contact_batch_destroy(fftlift_contact_batch* batch) { delete batch; }

fftlift_status fftlift_contact_batch_solve(fftlift_contact_batch* batch,
                                           const fftlift_contact_patch* patches, int64_t count,
                                           const fftlift_contact_batch_control* control,
                                           fftlift_contact_result* results) {
  std::int64_t delivered = 0;
  const fftlift_status status = status_of([&] {
    required(batch, "the batch");
    if (count < 0) reject_argument("the count of patches is negative");
    if (count == 0) return;
    const std::size_t patch_size = checked_size(patches, "the first patch");
    const std::size_t result_size = checked_size(results, "the first result");
    const auto patch = [&](std::int64_t index) {
      return read_with_size<fftlift_contact_patch>(
          reinterpret_cast<const char*>(patches) + static_cast<std::size_t>(index) * patch_size,
          patch_size, "the patches");
    };
    const auto deliver = [&](std::int64_t index, fftlift_contact_result result) {
      ++delivered;
      result.size = result_size;
      std::memcpy(reinterpret_cast<char*>(results) + static_cast<std::size_t>(index) * result_size,
                  &result, std::min(result_size, sizeof result));
    };
    const auto friction = [](const fftlift_contact_friction* given) {
      return read_friction(given);
    };
    batch->solve({count, patch, friction, deliver}, control != nullptr
                                                        ? read_sized(control, "the control")
                                                        : fftlift_contact_batch_control{});
  });
  if (delivered < count) mark_as_failed(results, count, status);
  return status;
}

fftlift_status fftlift_five_point_create(fftlift_five_point** solver,
                                         const fftlift_five_point_options* options) {
  return status_of([&] {
    const CallerStateGuard guard;
    *required(solver, "the place for the solver") = nullptr;
    const auto chosen = read_sized(options, "the options");
    if (chosen.reserved != 0) reject_argument("the options' `reserved` is not 0");
    *solver = new fftlift_five_point{rrb::Solver::make(context(), chosen, wish_of(chosen.route))};
  });
}

void fftlift_five_point_destroy(fftlift_five_point* solver) { delete solver; }

fftlift_status fftlift_five_point_solve(fftlift_five_point* solver, const void* b, void* x,
                                        const fftlift_five_point_control* control,
                                        fftlift_five_point_result* result) {
  return with_result(result, [&](fftlift_five_point_result& found) {
    const auto chosen =
        control != nullptr ? read_sized(control, "the control") : fftlift_five_point_control{};
    required(solver, "the solver")->solver->solve(b, x, chosen, found);
  });
}

fftlift_status fftlift_acoustics_stable_step(const fftlift_acoustics_options* options, double* dt) {
  return status_of([&] {
    *required(dt, "the place for the step") =
        acoustic::stable_step(read_sized(options, "the options"));
  });
}

fftlift_status fftlift_acoustics_create(fftlift_acoustics** stepper,
                                        const fftlift_acoustics_options* options) {
  return status_of([&] {
    const CallerStateGuard guard;
    *required(stepper, "the place for the stepper") = nullptr;
    const auto chosen = read_sized(options, "the options");
    *stepper =
        new fftlift_acoustics{acoustic::Stepper::make(context(), chosen, wish_of(chosen.route))};
  });
}

void fftlift_acoustics_destroy(fftlift_acoustics* stepper) { delete stepper; }

fftlift_status fftlift_acoustics_set(fftlift_acoustics* stepper, const void* p, const void* u,
                                     const void* v) {
  return status_of([&] { stepper_in(stepper).set({p, u, v}); });
}

fftlift_status fftlift_acoustics_get(fftlift_acoustics* stepper, void* p, void* u, void* v) {
  return status_of([&] { stepper_in(stepper).get({p, u, v}); });
}

fftlift_status fftlift_acoustics_advance(fftlift_acoustics* stepper, int64_t steps,
                                         const void* signals, void* traces) {
  return status_of([&] { stepper_in(stepper).advance(steps, signals, traces); });
}
