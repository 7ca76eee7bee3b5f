#include "solvers/contact/iteration.hpp"

#include <cmath>

namespace fftlift::contact {
namespace {

// The most that set-up or iteration holds at once, short of the rounding of padded sizes.
constexpr std::size_t bytes_per_element_bounded = 168;
constexpr std::size_t bytes_per_element_periodic = 80;
constexpr int depth_narrowings = 3;

static_assert(sizeof(Scalars) <= Executor::most_posted_bytes);

Executor& with_room_for(const Model& model, Executor& executor) {
  executor.require(static_cast<std::size_t>(model.elements()) *
                       (model.periodic ? bytes_per_element_periodic : bytes_per_element_bounded),
                   "a contact problem of " + std::to_string(model.mx) + " x " +
                       std::to_string(model.my) + " elements");
  return executor;
}

}  // namespace

Iteration::Iteration(const Model& model, Executor& executor, const SolverContext& context)
    : model_(model),
      executor_(executor),
      operators_(model, with_room_for(model, executor), context) {
  const auto aligned = [](std::size_t bytes) { return round_up<std::size_t>(bytes, 256); };
  const std::size_t grid = aligned(model.grid_bytes());
  const std::array grids{&gap_,     &state_.p, &state_.r, &state_.r_old,
                         &state_.v, &state_.z, &state_.w};
  arrays_ = executor_.allocate(aligned(sizeof(Scalars)) + aligned(sizeof(Partials)) +
                               grids.size() * grid + static_cast<std::size_t>(model.elements()));
  std::byte* next = arrays_.get();
  const auto take = [&](std::size_t bytes) { return std::exchange(next, next + aligned(bytes)); };
  state_.s = reinterpret_cast<Scalars*>(take(sizeof(Scalars)));
  state_.partials = reinterpret_cast<Partials*>(take(sizeof(Partials)));
  for (double** const array : grids) *array = reinterpret_cast<double*>(take(grid));
  state_.contact = reinterpret_cast<std::uint8_t*>(next);
  state_.h = gap_;
  state_.count = model.elements();
  state_.width = model.mx;
  executor_.launch(Kernels::of(Clear<double>{sizeof(Partials) / sizeof(double),
                                             reinterpret_cast<double*>(state_.partials)}));
}

Scalars Iteration::first_scalars(const Start& start) const {
  Scalars first{};
  first.lowest_gap = start.lowest_gap;
  first.warm = first.may_join = start.pressure != nullptr;
  if (!start.force_given) {
    first.approach = start.load;
    first.self_influence = model_.floats ? model_.self_influence : 0;
    first.depth = start.load - start.lowest_gap;
    return first;
  }
  const double side = std::sqrt(model_.element_area());
  const double on_one_element = start.load / (model_.modulus * side);
  first.load = start.load / model_.element_area();
  first.hertz_factor = 4 * model_.modulus / (3 * std::sqrt(pi) * side);
  first.least_depth = on_one_element / std::sqrt(static_cast<double>(model_.elements()));
  first.depth_ratio = std::pow(2 * on_one_element / first.least_depth, 1.0 / 8);
  return first;
}

void Iteration::begin(const Start& start) {
  scalars_ = first_scalars(start);
  state_.force_given = start.force_given;
  executor_.put(state_.s, &scalars_, sizeof scalars_);
  executor_.put(gap_, start.gap, model_.grid_bytes());
  if (scalars_.warm) executor_.put(state_.p, start.pressure, model_.grid_bytes());
  const bool seeks_depth = start.force_given && !scalars_.warm;
  executor_.repeat(seeks_depth ? begin_from_force_ : begin_.at(start.force_given ? 1 : 0), [&] {
    for (int i = 0; seeks_depth && i < depth_narrowings; ++i) run<NarrowDepth>();
    run<Begin>();
    evaluate_gap();
  });
  preconditioned_ = false;
}

// On the contact area, with A the influence, M its preconditioner and h the gap:
const Scalars& Iteration::step() {
  if (!preconditioned_) precondition();  // z = M r
  executor_.repeat(step_.at(state_.force_given ? 1 : 0), [&] {
    run<WeighDirection>();                     // beta = max(0, z.(r - r_old) / z_old.r_old)
    run<TurnDirection>();                      // v = z + beta v
    operators_.influence(state_.v, state_.w);  // q = A v
    run<FindStep>();                           // alpha = r.v / v.q
    run<TakeStep>();                           // p = max(0, p + alpha v)
    evaluate_gap();                            // r = approach - h - A p
    executor_.post(state_.s, sizeof scalars_);
  });
  preconditioned_ =
      executor_.collect(&scalars_, state_.s, sizeof scalars_, [&] { precondition(); });
  return scalars_;
}

void Iteration::precondition() {
  executor_.repeat(precondition_, [&] { operators_.precondition(state_.r, state_.z); });
}

void Iteration::evaluate_gap() {
  operators_.influence(state_.p, state_.w);
  if (state_.force_given) run<FindApproach>();
  run<UpdateGap>();
  if (state_.force_given) run<CentreResidual>();
}

void Iteration::read(double* pressure, double* displacement) {
  if (displacement != nullptr) executor_.get(displacement, state_.w, model_.grid_bytes());
  executor_.get(pressure, state_.p, model_.grid_bytes());
}

}  // namespace fftlift::contact
