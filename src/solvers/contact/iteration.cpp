#include "solvers/contact/iteration.hpp"

namespace fftlift::contact {
namespace {

// The most that set-up or iteration holds at once, short of the rounding of padded sizes.
constexpr std::size_t bytes_per_element_bounded = 168;
constexpr std::size_t bytes_per_element_periodic = 80;
constexpr std::size_t more_bytes_per_element_with_friction = 512;

static_assert(sizeof(Scalars) <= Executor::most_posted_bytes);

Executor& with_room_for(const Model& model, std::size_t bytes_per_element, Executor& executor) {
  executor.require(static_cast<std::size_t>(model.elements()) * bytes_per_element,
                   "a contact problem of " + std::to_string(model.mx) + " x " +
                       std::to_string(model.my) + " elements");
  return executor;
}

}  // namespace

Iteration::Iteration(const Model& model, Executor& executor)
    : model_(model),
      executor_(executor),
      operators_(model,
                 with_room_for(
                     model, model.periodic ? bytes_per_element_periodic : bytes_per_element_bounded,
                     executor)) {
  state_.set_grid(model.mx, model.my);
  normal_arrays_ = place([](State& state, Arena& arena) {
    state.s = arena.take<Scalars>(1);
    state.partials = arena.take<Partials>(1);
    state.anderson = arena.take<Anderson>(1);
    state.place_normal(arena);
  });
  executor_.launch(Kernels::of(Clear<double>{sizeof(Partials) / sizeof(double),
                                             reinterpret_cast<double*>(state_.partials)}));
}

Memory Iteration::place(void (*in_arena)(State&, Arena&)) {
  Arena measured;
  in_arena(state_, measured);
  Memory memory = executor_.allocate(measured.bytes);
  Arena arena{memory.get()};
  in_arena(state_, arena);
  return memory;
}

void Iteration::begin(const Task& task) {
  const bool first_with_friction = task.variant.has_friction() && !friction_arrays_;
  if (first_with_friction) with_room_for(model_, more_bytes_per_element_with_friction, executor_);
  operators_.provide_for(task);
  if (first_with_friction)
    friction_arrays_ = place([](State& state, Arena& arena) {
      state.place_friction(arena);
      if (auto* const trial = arena.take<double>(State::trial_numbers(state.width, state.height)))
        state.place_trial(trial);
    });
  state_.variant = task.variant;
  led_in_ = Phase::done;
  executor_.put(state_.s, &task.first, sizeof task.first);
  for (int f = 0; f < input_count; ++f) {
    const void* const input = task.fields.at(static_cast<std::size_t>(f));
    if (input != nullptr) executor_.put(state_.place_of(f), input, task.bytes_of(f));
  }
  if (task.fields[given_gap] != nullptr) return;
  executor_.launch(Kernels::of(HertzGap{state_.count, model_.mx, model_.my, model_.dx, model_.dy,
                                        task.curvature.x, task.curvature.y, state_.h}));
}

// Only the start depends on what the caller has given to start from.
std::unique_ptr<Recording>& Iteration::recording_of(Phase phase, bool is_lead_in) {
  const Variant& v = state_.variant;
  const bool starts = phase == Phase::start;
  return recordings_[{phase, is_lead_in, v.motion, v.force_given, v.coupled, starts && v.warm,
                      starts && v.has_history}];
}

void Iteration::lead_in(Phase phase) {
  if (phase != Phase::press && phase != Phase::slide) return;
  executor_.repeat(recording_of(phase, true), [&] {
    Phases<Iteration>{*this, state_}.lead_in(phase);
  });
}

Scalars Iteration::perform(Phase phase) {
  if (led_in_ != phase) lead_in(phase);
  executor_.repeat(recording_of(phase, false), [&] {
    Phases<Iteration>{*this, state_}.perform(phase);
    executor_.post(state_.s, sizeof(Scalars));
  });
  const bool slides = phase == Phase::begin_friction || phase == Phase::slide;
  const Phase likely = slides ? Phase::slide : phase <= Phase::press ? Phase::press : Phase::done;
  Scalars scalars{};
  const bool started =
      executor_.collect(&scalars, state_.s, sizeof scalars, [&] { lead_in(likely); });
  led_in_ = started ? likely : Phase::done;
  return scalars;
}

void Iteration::read(const Task& task, const Fields& outputs) {
  for (int f = input_count; f < field_count; ++f) {
    void* const output = outputs.at(static_cast<std::size_t>(f));
    if (output != nullptr) executor_.get(output, state_.place_of(f), task.bytes_of(f));
  }
}

}  // namespace fftlift::contact
