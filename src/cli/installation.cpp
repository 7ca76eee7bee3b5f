#include "cli/installation.hpp"

#include <filesystem>

#include "base/error.hpp"

namespace fftlift::cli {

// A build folder always has "lib", whatever an installation calls it. The benchmark lies in a
// folder inside it.
std::string library_folder() {
  const std::filesystem::path own = own_folder();
  for (const char* const relative : {FFTLIFT_BIN_TO_LIB, "../lib", ".."}) {
    std::error_code ignored;
    if (exists(own / relative / library_name, ignored)) return canonical(own / relative);
  }
  throw Error("there is no " +
              (own / FFTLIFT_BIN_TO_LIB / library_name).lexically_normal().string() +
              "; an installation can only be moved as a whole");
}

void* open_library(const std::string& name) {
  void* const library = dlopen((library_folder() + "/" + name).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Error("cannot load the library: " + loader_error());
  return library;
}

}  // namespace fftlift::cli
