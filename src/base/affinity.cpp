#include "base/affinity.hpp"

#include <dirent.h>
#include <dlfcn.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <memory>

#include "base/shared_object.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"

namespace fftlift {
namespace {

struct Places {
  cpu_set_t first{};
  cpu_set_t all{};
};

// GNU's OpenMP binds the first thread as soon as it is loaded, and only it knows the other places.
// LLVM's and Intel's bind that thread when they start the others.
Places places_of_gnu_openmp() {
  Places places;
  const QuietLoader quiet;
  void* const library = dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return places;
  const auto count = find_symbol<int (*)()>(library, "omp_get_num_places");
  const auto size_of = find_symbol<int (*)(int)>(library, "omp_get_place_num_procs");
  const auto cores_of = find_symbol<void (*)(int, int*)>(library, "omp_get_place_proc_ids");
  for (int place = 0; count != nullptr && place < count(); ++place) {
    std::vector<int> cores(static_cast<std::size_t>(size_of(place)));
    cores_of(place, cores.data());
    for (const int core : cores) CPU_SET(static_cast<std::size_t>(core), &places.all);
    if (place == 0) places.first = places.all;
  }
  dlclose(library);
  return places;
}

}  // namespace

std::optional<cpu_set_t> affinity_of(pid_t thread) {
  cpu_set_t cores;
  if (sched_getaffinity(thread, sizeof cores, &cores) != 0) return std::nullopt;
  return cores;
}

bool openmp_binds_threads() {
  static const bool binds = [] {
    if (const char* const told = std::getenv("OMP_PROC_BIND"))
      return strcasecmp(told, "false") != 0;
    return std::getenv("OMP_PLACES") != nullptr || std::getenv("GOMP_CPU_AFFINITY") != nullptr ||
           std::getenv("KMP_AFFINITY") != nullptr;
  }();
  return binds;
}

std::optional<cpu_set_t> process_affinity() {
  auto cores = affinity_of(getpid());
  if (!cores || !openmp_binds_threads()) return cores;
  static const Places places = places_of_gnu_openmp();
  if (CPU_EQUAL(&*cores, &places.first)) return places.all;
  for (const std::string& id : later_threads()) {
    if (const auto more = is_our_thread(id) ? std::nullopt : affinity_of(std::stoi(id)))
      CPU_OR(&*cores, &*cores, &*more);
  }
  return cores;
}

int cores_of_this_thread() {
  const auto cores = openmp_binds_threads() ? process_affinity() : affinity_of(0);
  return cores ? CPU_COUNT(&*cores) : INT_MAX;
}

cpu_set_t parse_core_list(const std::string& list) {
  cpu_set_t cores{};
  for (const std::string& range : split(list, ',')) {
    char* rest = nullptr;
    const unsigned long first = std::strtoul(range.c_str(), &rest, 10);
    if (rest == range.c_str()) continue;
    const unsigned long last = *rest == '-' ? std::strtoul(rest + 1, nullptr, 10) : first;
    for (auto core = first; core <= last && core < CPU_SETSIZE; ++core) CPU_SET(core, &cores);
  }
  return cores;
}

std::vector<std::string> later_threads() {
  std::vector<std::string> ids;
  const std::string first = std::to_string(getpid());
  const std::unique_ptr<DIR, int (*)(DIR*)> tasks(opendir("/proc/self/task"), closedir);
  while (const dirent* const task = tasks ? readdir(tasks.get()) : nullptr) {
    if (task->d_name[0] != '.' && task->d_name != first) ids.emplace_back(task->d_name);
  }
  return ids;
}

bool is_our_thread(const std::string& id) {
  return line_after("/proc/self/task/" + id + "/comm").rfind("fftlift-", 0) == 0;
}

}  // namespace fftlift
