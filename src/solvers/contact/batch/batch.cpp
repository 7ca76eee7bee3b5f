#include "solvers/contact/batch/batch.hpp"

#include <algorithm>
#include <cstring>

#include "base/numbers.hpp"
#include "solvers/checks.hpp"
#include "solvers/contact/solver.hpp"

namespace fftlift::contact {
namespace {

// A chunk takes a few tenths of a second at most, and is long beside its slowest patch.
constexpr double chunk_work_on_an_h100 = 1 << 25;
constexpr std::int64_t chunk_work_on_a_core = 1 << 17;
constexpr std::size_t most_chunk_bytes = 32 * mebibyte;

fftlift_contact_options options_of(const fftlift_contact_patch& patch) {
  fftlift_contact_options options{sizeof options, patch.mx, patch.my, patch.dx, patch.dy, {}, {},
                                  nullptr,        0,        0};
  std::copy_n(patch.shear_modulus, 2, options.shear_modulus);
  std::copy_n(patch.poisson_ratio, 2, options.poisson_ratio);
  return options;
}

}  // namespace

class Batch::Call {
 public:
  Call(Batch& batch, const Patches& patches, const fftlift_contact_batch_control& control)
      : batch_(batch),
        driver_(batch.driver_),
        chunk_(batch.chunk_),
        patches_(patches),
        control_(control) {}

  void run() {
    check_limits(load_of({}));
    if (patches_.count > 0) route_ = driver_.prepare(size_of_all());
    std::int64_t next = 0;
    bool cancelled = false;
    while (next < patches_.count && !cancelled) {
      began_ = now();
      single_work_ = 0;
      chunk_.clear();
      while (next < patches_.count && has_room()) admit(next++);
      if (!chunk_.patches().empty()) solve_chunk();
      cancelled =
          control_.progress != nullptr &&
          guard_.call_back(control_.progress, next, patches_.count, control_.progress_data) != 0;
    }
    if (next < patches_.count) {
      for (; next < patches_.count; ++next) deliver(next, {}, cancelled_by_callback());
      throw cancelled_by_callback();
    }
    if (!first_failure_) return;
    const std::int64_t index = first_failure_->first;
    const Error& error = first_failure_->second;
    const std::string others =
        failures_ > 1 ? "; " + std::to_string(failures_) + " patches failed in all" : "";
    throw Error::with_indices(
        [&](int first) {
          return "patch " + std::to_string(index + first) + counting_note(first) + ": " +
                 error.counted_from(first) + others;
        },
        error.status());
  }

 private:
  // Returns the number of cores that this batch could keep busy.
  std::int64_t cores() const {
    return std::min<std::int64_t>(batch_.context_.engine.crew().most_threads(), patches_.count);
  }

  SolveSize size_of_all() const {
    double work = 0;
    for (std::int64_t index = 0; index < patches_.count; ++index) {
      try {
        const fftlift_contact_patch patch = patches_.patch(index);
        const auto side = [](std::int64_t n) { return std::clamp<std::int64_t>(n, 0, 1 << 16); };
        work += static_cast<double>(
            work_of(side(patch.mx) * side(patch.my), patch.friction != nullptr));
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is named when its turn comes.
      }
    }
    return size_of(work, patches_.count);
  }

  // One kernel solves a whole chunk, but its longest patch takes as long as these round trips.
  static SolveSize size_of(double work, std::int64_t patches) {
    return {work, 40, static_cast<double>(patches)};
  }

  bool has_room() const {
    const std::size_t cap = batch_.context_.engine.settings().memory_cap.value_or(SIZE_MAX);
    const std::int64_t most =
        route_.on_gpu() ? batch_.chunk_work_on_gpu_ : chunk_work_on_a_core * cores();
    return chunk_.work() + single_work_ < most &&
           chunk_.bytes() < std::min(most_chunk_bytes, cap / 8);
  }

  fftlift_contact_load load_of(const fftlift_contact_patch& patch) const {
    return {
        sizeof(fftlift_contact_load), patch.load, patch.given, patch.warm_start, control_.tolerance,
        control_.iterations,          nullptr,    nullptr,     patch.hardness,   patch.missing};
  }

  Request request_of(const fftlift_contact_patch& patch) const {
    Request request{patch.gap, load_of(patch), std::nullopt, patch.pressure,
                    nullptr,   patch.traction, patch.slip,   patch.state};
    if (patch.friction != nullptr) request.friction = patches_.friction(patch.friction);
    const bool is_curved = patch.curvature[0] != 0 || patch.curvature[1] != 0;
    if (is_curved == (patch.gap != nullptr)) reject_argument("give either a gap or curvatures");
    if (is_curved) request.curvature = {patch.curvature[0], patch.curvature[1]};
    return request;
  }

  void admit(std::int64_t index) {
    fftlift_contact_result result{};
    try {
      const fftlift_contact_patch patch = patches_.patch(index);
      const Model model(options_of(patch), batch_.context_.engine);
      const Request request = request_of(patch);
      const Task task(model, request);
      if (task.settle_without_contact())
        return deliver(index, task.result_of(task.first, false), task.failure_of(task.first));
      if (const auto shape = BlockShape::of(model.mx, model.my))
        return chunk_.add(index, task, *shape);
      single_work_ += 8 * work_of(model.elements(), task.variant.has_friction());
      Solver(batch_.context_, options_of(patch), route_.on_gpu() ? RouteMode::gpu : batch_.wish_)
          .solve(request, result);
      deliver(index, result, std::nullopt);
    } catch (const Error& error) {
      deliver(index, result, error);
    }
  }

  void solve_on(std::size_t way, std::vector<std::byte>& returned) {
    driver_.with_state<Chunk::Workspace>(
        way, [&](Chunk::Workspace& space) { chunk_.solve(space, returned); });
  }

  std::optional<Check> check_on_the_cpu() {
    std::vector<std::byte> expected;
    solve_on(own_way, expected);
    std::optional<Check> worst;
    for (const Chunk::Patch& patch : chunk_.patches()) {
      const auto check = patch.task.compare(chunk_.answer_for(patch, batch_.returned_),
                                            chunk_.answer_for(patch, expected));
      if (check && (!worst || check->error > worst->error)) worst = check;
    }
    return worst;
  }

  // After a failure the chunks that are left stay on the CPU too.
  void solve_chunk() {
    chunk_.pack();
    route_ = driver_.run(
        route_, [&](std::size_t way) { solve_on(way, batch_.returned_); },
        [&] { return check_on_the_cpu(); });
    for (const auto& patch : chunk_.patches()) {
      const Task& task = patch.task;
      const Task::Answer answer = chunk_.answer_for(patch, batch_.returned_);
      const bool has_iterate = answer.scalars.has_iterate();
      for (std::size_t f = input_count; f < field_count && has_iterate; ++f) {
        if (answer.fields.at(f) != nullptr)
          std::memcpy(task.fields.at(f), answer.fields.at(f), task.bytes_of(static_cast<int>(f)));
      }
      deliver(
          patch.index,
          has_iterate ? task.result_of(answer.scalars, route_.on_gpu()) : fftlift_contact_result{},
          task.failure_of(answer.scalars));
    }
    driver_.count(route_,
                  size_of(static_cast<double>(chunk_.work()),
                          static_cast<std::int64_t>(chunk_.patches().size())),
                  began_);
  }

  void deliver(std::int64_t index, fftlift_contact_result result,
               const std::optional<Error>& failure) {
    if (failure) {
      result.status = static_cast<int>(failure->status());
      ++failures_;
      if (!first_failure_ || index < first_failure_->first) first_failure_.emplace(index, *failure);
    }
    patches_.deliver(index, result);
  }

  Batch& batch_;
  Driver& driver_;
  Chunk& chunk_;
  const Patches& patches_;
  const fftlift_contact_batch_control& control_;
  CallerStateGuard guard_;
  Route route_{};
  double began_ = 0;
  // This counts the work since the last progress. It does not fill a GPU, so it counts for more.
  std::int64_t single_work_ = 0;
  std::int64_t failures_ = 0;
  std::optional<std::pair<std::int64_t, Error>> first_failure_;
};

Batch::Batch(SolverContext& context, std::optional<RouteMode> wish, std::int64_t slice)
    : context_(context),
      wish_(wish),
      slice_(slice),
      driver_(context, {"fftlift patches", {"patches", false}, Precision::f64, 1, 1, wish},
              [this](Executor& executor) { return workspace_on(executor); }) {}

// A card that drives a display gets shorter kernels, since the screen freezes while one runs.
std::unique_ptr<Chunk::Workspace> Batch::workspace_on(Executor& executor) {
  auto space = std::make_unique<Chunk::Workspace>(executor, context_.engine.lane_kernels());
  const Executor::Capacity capacity = executor.capacity();
  if (capacity.shared_bytes == 0) return space;
  const double work = chunk_work_on_an_h100 * std::min(1.0, capacity.relative_speed);
  chunk_work_on_gpu_ = std::max<std::int64_t>(static_cast<std::int64_t>(work), 1);
  space->slice = slice_ / (capacity.has_watchdog ? 4 : 1);
  return space;
}

void Batch::solve(const Patches& patches, const fftlift_contact_batch_control& control) {
  const auto held = driver_.hold();
  Call(*this, patches, control).run();
}

}  // namespace fftlift::contact
