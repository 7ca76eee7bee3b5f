#include <dlfcn.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "support/backend.hpp"

namespace fftlift::test {
namespace {

constexpr int skipped_status = 77;
Backend chosen = Backend::cpu;

// Asks the driver itself, so that a broken CUDA module fails the tests instead of skipping them.
// A child asks, since this process must stay free of CUDA until the library starts it.
bool machine_has_gpu() {
  if (fork() == 0) {
    void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (driver == nullptr) _exit(1);
    _exit(reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"))(0) == 0 ? 0 : 1);
  }
  int status = 1;
  wait(&status);
  return status == 0;
}

}  // namespace

Backend backend() { return chosen; }

std::string build_path(const std::string& relative) {
  return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / relative;
}

std::string library_folder() {
  return build_path(chosen == Backend::stand_in ? "tests/stand-in" : "lib");
}

}  // namespace fftlift::test

int main(int argc, char** argv) {
  using namespace fftlift::test;
  testing::InitGoogleTest(&argc, argv);
  const std::string name = argc > 1 ? argv[1] : "cpu";
  if (name == "stand-in") {
    chosen = Backend::stand_in;
  } else if (name == "gpu") {
    chosen = Backend::gpu;
    if (FFTLIFT_HAS_CUDA == 0 || !machine_has_gpu()) {
      std::puts("skipped: this needs a GPU and a build with CUDA");
      return skipped_status;
    }
  } else if (name != "cpu") {
    std::puts("the first argument is cpu, stand-in or gpu");
    return EXIT_FAILURE;
  }
  for (const char* setting : {"REPORT", "MEMORY", "THREADS"}) {
    unsetenv((std::string("FFTLIFT_") + setting).c_str());
  }
  setenv("FFTLIFT_ROUTE", backend_route(), 1);
  return RUN_ALL_TESTS();
}
