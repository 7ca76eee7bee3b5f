// The other libraries that this machine has for the tests.
#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "programs/expectations.hpp"

namespace fftlift::test {

struct Mkl {
  std::string runtime;  // The path of libmkl_rt.so.N.

  // The libraries that a program links in its place, as a list to preload.
  std::string layers(const std::string& interface) const {
    const auto at = runtime.rfind("libmkl_rt");
    const auto layer = [&](const std::string& name) {
      return runtime.substr(0, at) + "libmkl_" + name + runtime.substr(runtime.rfind(".so"));
    };
    return layer(interface) + ":" + layer("sequential") + ":" + layer("core");
  }
  // Such as "Version 2021.4".
  std::string version() const {
    return run("echo 'main() { char text[200] = {0}; MKL_Get_Version_String(text, 199); "
               "puts(text); }' | cc -w -x c - -x none " +
               runtime + " -Wl,-rpath,$(dirname " + runtime +
               ") && MKL_THREADING_LAYER=sequential ./a.out | grep -o 'Version [0-9.]*' | tr -d "
               "'\\n'")
        .out;
  }
  std::string name() const { return "MKL " + version().substr(std::string("Version ").size()); }
};

constexpr const char* without_mkl = "set FFTLIFT_TEST_MKL to the path of libmkl_rt.so";

inline std::vector<Mkl> test_mkls() {
  std::vector<Mkl> found;
  if (const char* const paths = std::getenv("FFTLIFT_TEST_MKL")) {
    for (const std::string& path : split(paths, ':')) found.push_back({path});
  }
  return found;
}

inline bool has_fftw2() { return run("LD_PRELOAD=libfftw.so.2 env true").err.empty(); }

// Lists our libraries as `fftlift run` preloads them, with this backend's libfftlift.so.
inline std::string all_of_fftlift() {
  return "libfftlift.so:" + program("lib/libfftlift_dfti.so") +
         (FFTLIFT_HAS_MPI != 0 ? ":" + program("lib/libfftlift_mpi.so") : "");
}

}  // namespace fftlift::test
