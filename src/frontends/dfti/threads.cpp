// A program that takes only DFTI from MKL still sets its threads. One that keeps MKL for LAPACK
// must reach MKL's own setting, though this library comes first.
#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <string>
#include <vector>

#include "frontends/export.hpp"

// Naming it makes the linker export it from a program that has MKL linked statically.
extern "C" __attribute__((weak, visibility("default"))) void mkl_serv_set_num_threads(int threads);

namespace fftlift::dfti {
namespace {

using SetThreads = void (*)(int);

// By its files, since a module that Python or MATLAB loads is not in our search order.
SetThreads find_in_mkl() {
  std::vector<std::string> files;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* found) {
        if (std::strstr(info->dlpi_name, "libmkl_") != nullptr) {
          static_cast<std::vector<std::string>*>(found)->emplace_back(info->dlpi_name);
        }
        return 0;
      },
      &files);
  for (const std::string& file : files) {
    void* const library = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    void* const function = dlsym(library, "MKL_Set_Num_Threads");
    if (function != nullptr) return reinterpret_cast<SetThreads>(function);
    dlclose(library);
  }
  return nullptr;
}

// MKL may be loaded later, so having found none holds only until the next library is.
unsigned long long libraries_loaded() {
  unsigned long long loaded = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* count) {
        *static_cast<unsigned long long*>(count) = info->dlpi_adds;
        return 1;
      },
      &loaded);
  return loaded;
}

void pass_on_threads(int threads) {
  static thread_local SetThreads of_mkl = nullptr;
  static thread_local unsigned long long searched = 0;
  if (of_mkl == nullptr && searched != libraries_loaded()) {
    searched = libraries_loaded();
    of_mkl = find_in_mkl();
  }
  if (of_mkl != nullptr) return of_mkl(threads);
  if (mkl_serv_set_num_threads != nullptr) mkl_serv_set_num_threads(threads);
}

}  // namespace

FFTLIFT_EXPORT(void, MKL_Set_Num_Threads, pass_on_threads, (int threads), (threads))
FFTLIFT_EXPORT(void, mkl_set_num_threads, pass_on_threads, (const int* threads), (*threads))
FFTLIFT_EXPORT(void, mkl_set_num_threads_, pass_on_threads, (const int* threads), (*threads))

}  // namespace fftlift::dfti
