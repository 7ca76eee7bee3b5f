// The loader's search for a name, done again with fftlift's libraries left out. It looks in the
// global scope as it was when the caller was loaded, and then in what the caller needs. RTLD_NEXT
// alone would find nothing for a module that was loaded by dlopen.
#pragma once

#include <vector>

#include "base/loaded_objects.hpp"
#include "frontends/exported_name.hpp"

namespace fftlift {

struct Binding {
  AddressRange callers;  // All callers at these addresses have the same binding.
  Target target;         // Its server is not set.
};

// For a caller at this address. `next` finds what follows the exporting library in its own scope.
Binding binding_of(const char* name, const void* address, void* (*next)(const char*));

}  // namespace fftlift
