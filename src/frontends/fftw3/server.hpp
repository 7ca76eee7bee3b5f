// What serves one caller's use of FFTW's names.
#pragma once

#include "engine/engine.hpp"
#include "frontends/exported_name.hpp"

namespace fftlift {

struct FftwServer {
  enum class Form {
    fftw,  // All calls go through `own`, which makes the plans.
    // These get each call as it came, and fftlift adopts the plans.
    mkl,
    // A module that was linked to the static library has this. `own` stands in for the rest.
    part_of_fftw,
  };

  Form form;
  Engine::Own& own;
  void* library;       // The dlopen handle of the caller's.
  bool wide_integers;  // Fortran's integers then have eight bytes.
};

// For ExportedName. Null for a library that is none of the above, such as FFTW 2.
void* choose_fftw_server(const ExportedName& name, const Target& target, const void* caller);

// Returns null if the call is only to be passed on.
inline FftwServer* server_of(const Target& target) {
  return target.within ? nullptr : static_cast<FftwServer*>(target.server);
}

// Whether fftlift does the whole of this function, as it must if the library lacks it.
inline bool takes_over(const FftwServer* server, const Target& target) {
  return server != nullptr &&
         (server->form == FftwServer::Form::fftw || target.function == nullptr);
}

}  // namespace fftlift
