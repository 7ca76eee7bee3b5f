// Where each call of an exported name would have gone without us. Two modules of one process may
// each have a library of their own, so that depends on the caller.
//
// The answer is kept for each calling file. For a module, it is looked up again whenever the
// loader's list has changed. A call from an FFT library itself goes straight to its target, as does
// one whose target is neither FFTW 3 nor MKL. MKL exports all of FFTW's public names, so the real
// FFTW is known by a private name that its own libraries share.
#pragma once

#include <dlfcn.h>

#include <atomic>
#include <cstdint>

#include "base/address_range.hpp"
#include "fftlift/fftlift.h"
#include "problem/problem.hpp"

namespace fftlift {

struct Target {
  void* function = nullptr;  // Null if the caller has none, as after relinking.
  void* library = nullptr;   // A dlopen handle of the file that defines it.
  bool within = false;       // The caller is that library itself.
  // The caller has no such library, so it has only passed on someone's call.
  bool anonymous = false;
  // That someone may have had another library. A guess of higher merit does less harm if it is
  // wrong.
  bool is_guess = false;
  int merit = 0;
  bool permanent = false;  // It holds for as long as the process runs.
  bool relinked = false;   // The caller has asked for fftlift.
  bool ilp64 = false;      // For libfftlift_dfti_ilp64.so.
  // The front end serves the call with this. Null means that it only passes the call on.
  void* server = nullptr;
};

class ExportedName;

}  // namespace fftlift

// The slow path of ExportedName::target_for. All of fftlift's libraries use libfftlift.so's.
extern "C" FFTLIFT_API void fftlift_private_find(fftlift::ExportedName* name, const void* caller,
                                                 bool recheck, fftlift::Target* target);

namespace fftlift {

// Searches from the library that this code is in, which the loader knows by the return address.
[[gnu::noinline]] inline void* next_definition(const char* name) {
  void* const volatile found = dlsym(RTLD_NEXT, name);
  return found;
}

// Constant at load time, since another library's constructor may call before ours have run.
class ExportedName {
 public:
  // Gives `Target::server`. It may throw Error.
  using ChooseServer = void* (*)(const ExportedName& name, const Target& target,
                                 const void* caller);

  constexpr explicit ExportedName(const char* symbol, Precision its_precision = Precision::f64,
                                  ChooseServer chooser = nullptr)
      : text(symbol), precision(its_precision), choose_server(chooser) {}

  // A library may have been unloaded, and another put in its place. Calls that execute need not
  // `recheck` that, since they follow one that planned.
  [[gnu::always_inline]] Target target_for(const void* caller, bool recheck = true) {
    for (const Known* at = known; at != nullptr; at = at->next) {
      if (at->target.permanent && at->callers.contains(caller)) return at->target;
    }
    Target target;
    fftlift_private_find(this, caller, recheck, &target);
    return target;
  }

  struct Known {
    AddressRange callers;
    Target target;
    std::atomic<std::uint64_t> as_of;
    Known* next;
  };

  const char* const text;
  const Precision precision;
  const ChooseServer choose_server;
  void* (*const next)(const char*) = next_definition;
  std::atomic<Known*> known{nullptr};  // The newest comes first. They are never freed.
};

}  // namespace fftlift
