#include "frontends/dfti/over_mkl.hpp"

#include <pthread.h>

#include <map>

#include "frontends/dfti/committed_plans.hpp"
#include "frontends/shared.hpp"
#include "problem/mkl.hpp"

namespace fftlift::dfti {
namespace {

// MKL gives an unset output the spectrum's strides in both directions, from the release that has
// strides by domain. The rows of a real output then overlap.
bool rows_would_overlap(const Configuration& c) {
  return c.domain == value::real && c.placement == value::not_inplace && c.rank > 1 &&
         !c.is_packed() && c.output.strides == default_strides(c, true) &&
         c.output.strides[c.rank - 1] < c.lengths[c.rank - 1];
}

Release release_of(void* mkl) {
  std::array<char, version_length + 1> text{};
  find_symbol<void (*)(char*, int)>(mkl, "MKL_Get_Version_String")(text.data(), version_length);
  return release_named(text.data());
}

}  // namespace

// What one direction of all descriptors with the same settings shares.
struct OverMkl::Layout {
  Configuration configuration;
  bool backward = false;
  Task task;
  std::shared_ptr<Transform> transform;  // Null if only MKL can do it.
  std::shared_ptr<void> corrected;       // A descriptor of ours that stands in for the caller's.
};

// This presents one call's descriptor as the own library's plan.
class OverMkl::DescriptorPlan final : public OwnPlan {
 public:
  DescriptorPlan(OwnLibrary& owner, const Problem& problem, FunctionRef<long(const Arrays&)> run)
      : OwnPlan(owner), problem_(problem), run_(run) {}

  void execute(const Arrays& arrays) const override { status = run_(arrays); }

  bool follows_problem(const Arrays& arrays) const override {
    return mkl_follows(problem_, arrays);
  }

  mutable long status = no_error;

 private:
  const Problem& problem_;
  const FunctionRef<long(const Arrays&)> run_;
};

OverMkl::OverMkl(Engine& engine, void* library)
    : engine_(engine),
      library_(library),
      by_precision_{&engine.own(library, Precision::f32), &engine.own(library, Precision::f64)},
      has_overlapping_default_(release_of(library) == Release::by_domain) {}

void* OverMkl::choose(const ExportedName& /*name*/, const Target& target, const void* /*caller*/) {
  if (target.function == nullptr) return nullptr;
  const QuietLoader quiet;
  // It is never destroyed, since exit handlers may still call.
  static auto& mutex = *new std::mutex;
  static auto& known = *new std::map<void*, std::unique_ptr<OverMkl>>;
  [[maybe_unused]] static const int watching_forks = [] {
    const auto unlock = [] {
      for (const auto& [library, server] : known) server->mutex_.unlock();
      mutex.unlock();
    };
    const auto lock = [] {
      mutex.lock();
      for (const auto& [library, server] : known) server->mutex_.lock();
    };
    return pthread_atfork(lock, unlock, unlock);
  }();
  try {
    Engine& engine = shared().engine;
    if (dlsym(target.library, "MKL_Get_Version_String") == nullptr) {
      engine.note("stood aside for " + file_holding(target.function) + ", which is not MKL");
      return nullptr;
    }
    std::unique_ptr<OverMkl> made(new OverMkl(engine, target.library));
    const std::lock_guard lock(mutex);
    return known.try_emplace(target.library, std::move(made)).first->second.get();
  } catch (const Error&) {
    return nullptr;
  }
}

void OverMkl::list_was_set(void* handle, Key key) {
  if (!has_overlapping_default_ || (key != Key::input_strides && key != Key::output_strides))
    return;
  const std::lock_guard lock(mutex_);
  Given& given = given_strides_[handle];
  (key == Key::input_strides ? given.input : given.output) = true;
}

void OverMkl::will_be_freed(void* handle) {
  if (!has_overlapping_default_) return;
  const std::lock_guard lock(mutex_);
  given_strides_.erase(handle);
}

void OverMkl::was_copied(void* handle, void* copy) {
  will_change(copy);
  const std::lock_guard lock(mutex_);
  if (given_strides_.count(handle) != 0) given_strides_[copy] = given_strides_.at(handle);
}

// So that they become dense. With neither given, the input is a dense spectrum too.
void OverMkl::forget_default_strides(void* handle, Configuration& c) {
  const std::lock_guard lock(mutex_);
  const Given given = given_strides_.count(handle) != 0 ? given_strides_.at(handle) : Given{};
  if (given.output) return;
  c.output.strides = {};
  if (!given.input) c.input.strides = default_strides(c, true);
}

// Returns false unless it is committed. MKL keeps a Fortran program's lists in C's order too.
bool OverMkl::read_back(void* handle, Configuration& c) const {
  const auto number = [&](Key key) {
    std::int64_t found = 0;  // An enumeration fills its low half.
    return get_(handle, key, &found) == no_error ? found : 0;
  };
  if (handle == nullptr || number(Key::commit_status) != value::committed) return false;
  c.precision = number(Key::precision);
  c.domain = number(Key::forward_domain);
  c.rank = static_cast<std::size_t>(number(Key::dimension));
  if (c.rank < 1 || c.rank > most_rank) return false;
  get_(handle, Key::lengths, c.lengths.data());
  c.placement = number(Key::placement);
  c.transforms = number(Key::number_of_transforms);
  if (c.domain == value::real) {
    c.conjugate_even_storage = number(Key::conjugate_even_storage);
    c.packed_format = number(Key::packed_format);
  } else {
    c.complex_storage = number(Key::complex_storage);
  }
  for (const Key key : {Key::forward_scale, Key::backward_scale}) {
    c.scales.at(key == Key::forward_scale ? 0 : 1) = with_real(c.real_type(), [&](auto scale) {
      get_(handle, key, &scale);
      return static_cast<double>(scale);
    });
  }
  const auto read = [&](Configuration::Storage& storage, Key strides, Key distance) {
    if (get_(handle, strides, storage.strides.data()) != no_error) storage.strides = {};
    if (storage.has_strides() && c.transforms > 1) storage.distance = number(distance);
    return storage.has_strides();
  };
  if (read(c.input, Key::input_strides, Key::input_distance))
    return read(c.output, Key::output_strides, Key::output_distance);
  return read(c.forward_domain, Key::fwd_strides, Key::fwd_distance) &&
         read(c.backward_domain, Key::bwd_strides, Key::bwd_distance);
}

std::shared_ptr<OverMkl::Layout> OverMkl::make_layout(const Configuration& c, bool backward,
                                                      void* handle) const {
  const CallerStateGuard guard;  // The caller has asked only to compute.
  auto layout = std::make_shared<Layout>(Layout{c, backward, {}, nullptr, nullptr});
  if (c.input.has_strides() && !c.output.has_strides()) {
    void* copy = nullptr;
    function<long(void*, void**)>("DftiCopyDescriptor")(handle, &copy);
    layout->corrected.reset(
        copy, [free = function<long(void**)>("DftiFreeDescriptor")](void* old) { free(&old); });
    auto* const set = function<long(void*, Key, ...)>("DftiSetValue");
    set(copy, Key::input_strides, c.input.strides.data());
    set(copy, Key::output_strides, default_strides(c, false).data());
    if (function<long(void*)>("DftiCommitDescriptor")(copy) != no_error) {
      layout->corrected = nullptr;
      return layout;
    }
  }
  try {
    layout->task = tasks_of(c)[backward ? 1 : 0];
  } catch (const Refusal&) {
    return layout;
  }
  const Problem& problem = layout->task.problem;
  const bool agrees =
      c.is_packed() == (c.domain == value::real && c.packed_format != value::cce_format);
  const bool has_two_layouts =
      problem.in_place && c.is_packed() && c.forward_domain.strides != c.backward_domain.strides;
  if (agrees && !has_two_layouts && !layout->task.packing && !problem.split &&
      mkl_follows(problem) && (!problem.in_place || rows_start_together(layout->task))) {
    layout->transform = by_precision_.at(static_cast<std::size_t>(problem.precision))
                            ->planner.transform_of(problem);
  }
  return layout;
}

// Read again for each call, so that no change to a descriptor can pass us by.
std::shared_ptr<const OverMkl::Layout> OverMkl::layout_of(const Computation& call) {
  constexpr std::size_t most_layouts = 256;
  Configuration c;
  if (!read_back(call.handle, c)) return nullptr;
  if (call.backward && has_overlapping_default_ && rows_would_overlap(c))
    forget_default_strides(call.handle, c);
  const std::size_t hash = hash_with(hash_of(c), call.backward);
  const auto same = [&](const auto& known) {
    return known->backward == call.backward && known->configuration == c;
  };
  {
    const std::lock_guard lock(mutex_);
    if (const auto* const known = layouts_.find(hash, same)) return *known;
  }
  const std::shared_ptr<const Layout> made = make_layout(c, call.backward, call.handle);
  const std::lock_guard lock(mutex_);
  layouts_.trim_to(most_layouts - 1);
  return layouts_.insert(hash, made, 1);
}

long OverMkl::compute(const Computation& call, FunctionRef<long()> as_it_came) {
  const std::shared_ptr<const Layout> layout = layout_of(call);
  if (!layout) return as_it_came();
  const Task& task = layout->task;
  void* const in = call.arrays[0];
  void* const out = task.problem.in_place ? in : call.arrays[1];
  const auto on_mkl = [&](void* from, void* to) {
    if (!layout->corrected && from == in) return as_it_came();
    return compute_.at(call.backward ? 1 : 0)(
        layout->corrected ? layout->corrected.get() : call.handle, from, to);
  };

  // MKL cannot reach those, so they go as they would without it.
  if (engine_.device_arrays().residence_of(
          {in, out}, layout->transform ? layout->transform->bytes : SIZE_MAX)) {
    CommittedPlans::of(layout->configuration)->compute(call);
    return no_error;
  }

  const bool is_plain = layout->transform && call.suits(task.problem) && in != nullptr &&
                        out != nullptr && (in == out) == task.problem.in_place;
  const bool has_choice = layout->transform && !layout->transform->bypass;
  if (!has_choice && !layout->corrected && !engine_.settings().reporting())
    slot_for(call.handle, call.backward)
        .store(mark_of(call.handle, layout->configuration.placement != value::not_inplace),
               std::memory_order_relaxed);
  if (!is_plain || !has_choice) {
    long status = no_error;
    engine_.router().run_foreign([&] { status = on_mkl(in, out); });
    return status;
  }

  const auto moved = [](void* array, std::ptrdiff_t bytes) {
    return static_cast<std::byte*>(array) + bytes;
  };
  const auto run = [&](const Arrays& on) {
    return on_mkl(moved(on.in, -task.in_offset), moved(on.out, -task.out_offset));
  };
  const DescriptorPlan own(
      by_precision_.at(static_cast<std::size_t>(task.problem.precision))->library, task.problem,
      run);
  layout->transform->execute(task.problem, own,
                             {moved(in, task.in_offset), moved(out, task.out_offset)}, nullptr);
  return own.status;
}

}  // namespace fftlift::dfti
