#include "ways/own/fftw_loader.hpp"

#include <sys/stat.h>

#include <filesystem>
#include <vector>

#include "base/error.hpp"
#include "base/shared_object.hpp"

namespace fftlift {
namespace {

std::string stem_of(Precision precision) {
  return precision == Precision::f64 ? "libfftw3" : "libfftw3f";
}

// Opens `path` if it is a real library with `symbol` in it. Otherwise says why not.
void* open_with(const std::string& path, const std::string& symbol, std::string& why_not) {
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    why_not = loader_error();
    return nullptr;
  }
  if (const void* const ours = dlsym(library, "fftlift_version")) {
    // A library of the FFTW prefix has the real one behind it.
    const std::string behind = file_holding(dlsym(library, symbol.c_str()));
    if (!behind.empty() && behind != file_holding(ours))
      return dlopen(behind.c_str(), RTLD_NOW | RTLD_LOCAL);
    why_not = path + " is fftlift itself";
  } else if (dlsym(library, symbol.c_str()) == nullptr) {
    why_not = path + " has no " + symbol;
  } else {
    return library;
  }
  dlclose(library);
  return nullptr;
}

// The library after us in the program's search order that has `symbol`, whatever its name.
void* open_next(const std::string& symbol) {
  const void* const next = dlsym(RTLD_NEXT, symbol.c_str());
  std::string ignored;
  return next != nullptr ? open_with(file_holding(next), symbol, ignored) : nullptr;
}

std::vector<std::string> candidates(const std::string& stem, const std::string& location) {
  if (location.empty()) return {stem + ".so.3", stem + ".so"};
  struct stat status {};
  if (stat(location.c_str(), &status) != 0) return {location};
  if (S_ISDIR(status.st_mode)) {
    const std::string path = location + "/" + stem;
    return {path + ".so.3", path + ".so", location + "/lib/" + stem + ".so.3"};
  }
  const std::string folder = folder_of(location);
  const std::string file = location.find('/') == std::string::npos ? "./" + location : location;
  return {file, folder + "/" + stem + ".so.3", folder + "/" + stem + ".so"};
}

std::string folder_holding(Precision precision, void* fftw) {
  const std::filesystem::path file =
      file_holding(find_symbol<void*>(fftw, symbol_prefix(precision) + "execute"));
  const bool is_in_prefix = file.filename() == stem_of(precision) + "_own.so.3";
  return is_in_prefix ? file.parent_path().parent_path() : file.parent_path();
}

}  // namespace

void* open_fftw(Precision precision, const std::string& location) {
  // MKL has all of FFTW's public names, but not those that FFTW's own libraries share.
  const std::string symbol = symbol_prefix(precision) + "the_planner";
  if (void* const library = open_next(symbol)) return library;

  const auto open_mkl = [&](const std::string& path) -> void* {
    const std::string name = symbol_prefix(precision) + "plan_guru64_dft";
    std::string ignored;
    void* const library = path.empty() ? open_next(name) : open_with(path, name, ignored);
    return library != nullptr && is_mkl(library) ? library : nullptr;
  };
  if (void* const mkl = location.empty() ? nullptr : open_mkl(location)) return mkl;

  std::string first_failure;
  for (const std::string& path : candidates(stem_of(precision), location)) {
    std::string why_not;
    if (void* const library = open_with(path, symbol, why_not)) return library;
    if (first_failure.empty()) first_failure = why_not;
  }
  if (void* const mkl = location.empty() ? open_mkl("") : nullptr) return mkl;
  const std::string wanted = std::string("cannot find the real FFTW in ") + name_of(precision) +
                             " precision (" + first_failure + "). ";
  if (!location.empty()) {
    throw Error(wanted + "FFTLIFT_FFTW=" + location + " should name the folder that holds " +
                stem_of(precision) + ".so.3");
  }
  throw Error(wanted + "Install it (Debian and Ubuntu: libfftw3-" + name_of(precision) +
              "3) or set FFTLIFT_FFTW to its folder");
}

bool is_mkl(void* library) { return dlsym(library, "MKL_Get_Version_String") != nullptr; }

void* open_fftw_threads(Precision precision, void* fftw) {
  const std::string symbol = symbol_prefix(precision) + "spawn_loop";
  if (dlsym(fftw, symbol.c_str()) != nullptr) return fftw;  // Built with combined threads.
  if (void* const library = open_next(symbol)) return library;

  // An OpenMP program gets FFTW's OpenMP build, whose threads are the program's own.
  std::vector<std::string> flavours{"_threads", "_omp"};
  if (dlsym(RTLD_DEFAULT, "GOMP_parallel") != nullptr) flavours = {"_omp", "_threads"};
  const std::string folder = folder_holding(precision, fftw);
  for (const std::string& flavour : flavours) {
    for (const std::string& path : candidates(stem_of(precision) + flavour, folder)) {
      std::string ignored;
      if (void* const library = open_with(path, symbol, ignored)) return library;
    }
  }
  return nullptr;
}

void* open_fftw_mpi(Precision precision, void* fftw) {
  const std::string symbol = symbol_prefix(precision) + "mpi_conf_standard";
  if (void* const library = open_next(symbol)) return library;
  const std::string stem = stem_of(precision) + "_mpi";
  std::string why_not;
  for (const std::string& path :
       {folder_holding(precision, fftw) + "/" + stem + ".so.3", stem + ".so.3"}) {
    if (void* const library = open_with(path, symbol, why_not)) return library;
  }
  throw Error("cannot find FFTW's MPI library (" + why_not +
              "). Install it (Debian and Ubuntu: libfftw3-mpi3)");
}

}  // namespace fftlift
