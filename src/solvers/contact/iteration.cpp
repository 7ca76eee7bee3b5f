#include "solvers/contact/iteration.hpp"

#include <cstring>

namespace fftlift::contact {
namespace {

// The most that set-up or iteration holds at once, short of the rounding of padded sizes.
constexpr std::size_t bytes_per_element_bounded = 168;
constexpr std::size_t bytes_per_element_periodic = 80;
constexpr std::size_t more_bytes_per_element_with_friction = 512;
constexpr std::size_t more_bytes_per_element_with_laws = 96;
constexpr std::size_t most_recordings = 256;

static_assert(sizeof(Scalars) <= Executor::most_posted_bytes);

Executor& with_room_for(const Model& model, std::size_t bytes_per_element, Executor& executor) {
  executor.require(static_cast<std::size_t>(model.elements()) * bytes_per_element,
                   "a contact problem of " + model.grid_text());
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
    state.searches = arena.take<Searches>(1);
    state.place_normal(arena, state.count);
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
      state.place_friction(arena, state.count);
      if (auto* const trial = arena.take<double>(State::trial_numbers(state.width, state.height)))
        state.place_trial(trial);
    });
  if (task.variant.has_laws && !law_arrays_) {
    with_room_for(model_, more_bytes_per_element_with_laws, executor_);
    law_arrays_ = place([](State& state, Arena& arena) { state.place_laws(arena, state.count); });
  }
  if (recordings_.size() > most_recordings) recordings_.clear();
  state_.variant = task.variant;
  led_in_ = LeadIn::none;
  executor_.put(state_.s, &task.first, sizeof task.first);
  for (int f = 0; f < input_count; ++f) {
    const void* const input = task.fields.at(static_cast<std::size_t>(f));
    if (input != nullptr) executor_.put(state_.place_of(f), input, task.bytes_of(f));
  }
  if (task.fields[given_gap] != nullptr) return;
  executor_.launch(Kernels::of(HertzGap{state_.count, model_.mx, model_.my, model_.dx, model_.dy,
                                        task.curvature.x, task.curvature.y, state_.gap}));
}

// Only the start depends on what the caller has given to start from.
std::unique_ptr<Recording>& Iteration::recording_of(Phase phase) {
  Variant variant = state_.variant;
  if (phase != Phase::start) variant.warm = variant.has_history = variant.masked = false;
  std::array<char, sizeof variant> key{};
  std::memcpy(key.data(), &variant, sizeof variant);
  return recordings_[{phase, key}];
}

void Iteration::lead_in(LeadIn which) {
  if (which == LeadIn::none) return;
  executor_.repeat(lead_ins_[which], [&] { Phases<Iteration>{*this, state_}.lead_in(which); });
}

Scalars Iteration::perform(Phase phase) {
  if (led_in_ != lead_in_of(phase)) lead_in(lead_in_of(phase));
  executor_.repeat(recording_of(phase), [&] {
    Phases<Iteration>{*this, state_}.perform(phase);
    executor_.post(state_.s, sizeof(Scalars));
  });
  const LeadIn likely = likely_after(phase);
  Scalars scalars{};
  const bool started =
      executor_.collect(&scalars, state_.s, sizeof scalars, [&] { lead_in(likely); });
  led_in_ = started ? likely : LeadIn::none;
  return scalars;
}

void Iteration::read(const Task& task, const Fields& outputs) {
  for (int f = input_count; f < field_count; ++f) {
    void* const output = outputs.at(static_cast<std::size_t>(f));
    if (output != nullptr) executor_.get(output, state_.place_of(f), task.bytes_of(f));
  }
}

}  // namespace fftlift::contact
