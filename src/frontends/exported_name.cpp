#include "frontends/exported_name.hpp"

#include "base/shared_object.hpp"
#include "frontends/scope.hpp"
#include "ways/own/library.hpp"

namespace fftlift {
namespace {

using Known = ExportedName::Known;

const Known& known_for(ExportedName& name, const void* caller, bool recheck) {
  Known* known = name.known;
  while (known != nullptr && !known->callers.contains(caller)) known = known->next;
  // We hold each library that we have found, so its calls to itself stay its own.
  if (known != nullptr && (known->target.permanent || known->target.within || !recheck))
    return *known;
  const std::uint64_t as_of = loads_and_unloads();
  if (known != nullptr && known->as_of == as_of) return *known;

  Binding binding = binding_of(name.text, caller, name.next);
  if (known != nullptr && known->callers == binding.callers &&
      known->target.function == binding.target.function &&
      known->target.anonymous == binding.target.anonymous &&
      known->target.is_guess == binding.target.is_guess) {
    known->as_of = as_of;
    return *known;
  }
  if (name.choose_server != nullptr)
    binding.target.server = name.choose_server(name, binding.target, caller);
  known = new Known{binding.callers, binding.target, {as_of}, name.known};
  while (!name.known.compare_exchange_weak(known->next, known)) continue;
  return *known;
}

}  // namespace
}  // namespace fftlift

// A function that ends by jumping to one of our names leaves its own caller's return address. Where
// that leaves a choice of libraries, the one that this thread was last in is the likeliest.
void fftlift_private_find(fftlift::ExportedName* name, const void* caller, bool recheck,
                          fftlift::Target* target) {
  using namespace fftlift;
  static const AddressRange own_code = segment_holding(reinterpret_cast<void*>(&known_for));
  const bool from_us = own_code.contains(caller) && last_entered != nullptr;
  const Known* known = &known_for(*name, from_us ? last_entered : caller, recheck);
  const Target first = known->target;
  if (first.is_guess && last_entered != nullptr) {
    const Known& last = known_for(*name, last_entered, recheck);
    if (!last.target.anonymous && last.target.function != nullptr &&
        last.target.merit >= first.merit)
      known = &last;
  }
  *target = known->target;
  target->anonymous = first.anonymous;
  target->is_guess = first.is_guess;
  target->permanent = first.permanent;
  if (!known->callers.contains(caller)) target->within = from_us && target->function != nullptr;
  if (target->function != nullptr) last_entered = target->function;
}
