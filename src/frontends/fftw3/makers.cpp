#include "frontends/fftw3/makers.hpp"

namespace fftlift {
namespace {

struct MadeElsewhere final : Plan {
  void execute(const Arrays& /*on*/) override { throw Error("this is no plan of fftlift's"); }
};

}  // namespace

// A caller that came with the program shares its library with all others.
void remember_maker(void* made, const Target& target) {
  if (made == nullptr || target.within || target.permanent) return;
  forget_maker(made);
  PlanPointer record(new MadeElsewhere);
  record->handle = made;
  record->server = target.server;
  record->maker = target.library;
  record->is_foreign = true;
  Process::get().registry.add(std::move(record));
}

// A plan of ours at that address was destroyed behind our back, and must not be destroyed again.
void forget_maker(void* made) {
  PlanRegistry& registry = Process::get().registry;
  if (made == nullptr || registry.find(made) == nullptr) return;
  PlanPointer record = registry.release(made).plan;
  if (record && !record->is_foreign) static_cast<void>(record.release());
}

Target target_about(void* made, ExportedName& name, const void* caller, bool recheck) {
  Target target = name.target_for(caller, recheck);
  if (made == nullptr || target.within) return target;
  const Plan* const record = Process::get().registry.find(made);
  if (record == nullptr || (record->server == nullptr && record->maker == nullptr)) return target;
  target.server = record->server;
  if (record->maker != target.library && !takes_over(server_of(target), target)) {
    const QuietLoader quiet;
    target.library = record->maker;
    last_entered = target.function = dlsym(record->maker, name.text);
  }
  return target;
}

}  // namespace fftlift
