#include "base/host_memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <utility>

#include "base/cgroups.hpp"
#include "base/error.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"

namespace fftlift {
namespace {

constexpr std::size_t large_bytes = 8 * mebibyte;

std::string gigabytes(std::size_t bytes) {
  return with_decimals(static_cast<double>(bytes) / 1e9, 2) + " GB";
}

[[noreturn]] void fail_to_allocate(std::size_t bytes) {
  throw Error("cannot allocate " + gigabytes(bytes) + " of host memory", Status::out_of_memory);
}

// Nothing if it is missing, or is a word such as "max".
std::optional<std::size_t> number_after(const std::string& path, const std::string& key = "") {
  const std::string text = line_after(path, key);
  char* end = nullptr;
  const std::size_t value = std::strtoull(text.c_str(), &end, 10);
  return end != text.c_str() ? std::optional(value) : std::nullopt;
}

std::size_t left_of(std::size_t limit, std::size_t used) { return limit - std::min(limit, used); }

// What a version of cgroups calls its files, and the prefix of its totals in memory.stat.
struct CgroupNames {
  const char* limit;
  const char* usage;
  const char* total;
};
// Past memory.high a process is all but stopped.
constexpr std::array<CgroupNames, 3> cgroup_names{
    {{"/memory.max", "/memory.current", ""},
     {"/memory.high", "/memory.current", ""},
     {"/memory.limit_in_bytes", "/memory.usage_in_bytes", "total_"}}};

// A group's usage includes cached files, which the kernel drops before it kills.
std::size_t left_in_cgroup(const std::string& folder, const CgroupNames& names) {
  constexpr std::size_t no_limit = std::size_t{1} << 62;
  const std::size_t limit = number_after(folder + names.limit).value_or(no_limit);
  if (limit >= no_limit) return SIZE_MAX;
  std::size_t cached = 0;
  for (const char* const list : {"inactive_file ", "active_file "})
    cached += number_after(folder + "/memory.stat", std::string(names.total) + list).value_or(0);
  return left_of(limit, left_of(number_after(folder + names.usage).value_or(0), cached));
}

}  // namespace

std::size_t available_host_bytes(const std::string& root) {
  const auto on_machine = number_after(root + "/proc/meminfo", "MemAvailable:");
  std::size_t bytes = on_machine ? *on_machine * kibibyte : SIZE_MAX;
  for (const std::string& folder : cgroup_folders("memory", root)) {
    for (const CgroupNames& names : cgroup_names)
      bytes = std::min(bytes, left_in_cgroup(folder, names));
  }
  for (const auto& [resource, key] : {std::pair{RLIMIT_AS, "VmSize:"}, {RLIMIT_DATA, "VmData:"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    const std::size_t used = number_after(root + "/proc/thread-self/status", key).value_or(0);
    bytes = std::min(bytes, left_of(limit.rlim_cur, used * kibibyte));
  }
  return bytes;
}

std::size_t resident_bytes() {
  return number_after("/proc/thread-self/status", "VmRSS:").value_or(0) * kibibyte;
}

// Huge pages make the first touch of a large array several times quicker. The mapping is our own,
// so the advice does not reach the program's heap.
Memory map_on_host(std::size_t bytes) {
  void* const pages =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) fail_to_allocate(bytes);
  if (bytes >= large_bytes) madvise(pages, bytes, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(pages), [bytes](std::byte* first) { munmap(first, bytes); }};
}

Memory allocate_on_host(std::size_t bytes) {
  constexpr std::size_t alignment = 64;
  if (bytes >= large_bytes) return map_on_host(bytes);
  void* const memory = std::aligned_alloc(alignment, round_up(bytes + 1, alignment));
  if (memory == nullptr) fail_to_allocate(bytes);
  return {static_cast<std::byte*>(memory), [](std::byte* first) { std::free(first); }};
}

void require_host_memory(std::size_t bytes, const std::string& purpose) {
  if (bytes < large_bytes) return;  // Asking would cost more than such work does.
  const std::size_t available = available_host_bytes();
  if (bytes <= available) return;
  throw Error(purpose + " needs " + gigabytes(bytes) + " of host memory, but only " +
                  gigabytes(available) + " is available",
              Status::out_of_memory);
}

// The kernel reads the signal set before it rejects the operation, and changes nothing.
bool host_can_read(const void* address) {
  constexpr int no_operation = -1;
  constexpr std::uintptr_t set_bytes = 8;
  const std::uintptr_t set = reinterpret_cast<std::uintptr_t>(address) / set_bytes * set_bytes;
  const int callers_errno = errno;
  syscall(SYS_rt_sigprocmask, no_operation, set, nullptr, set_bytes);
  return std::exchange(errno, callers_errno) != EFAULT && set != 0;
}

}  // namespace fftlift
