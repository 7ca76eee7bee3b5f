#include "base/host_memory.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"

namespace fftlift {
namespace {

std::string gigabytes(std::size_t bytes) {
  return with_decimals(static_cast<double>(bytes) / 1e9, 2) + " GB";
}

}  // namespace

std::size_t available_host_bytes() {
  const auto number = [](const std::string& text, std::size_t unit) {
    const std::size_t value = std::strtoull(text.c_str(), nullptr, 10);
    return value > 0 ? value * unit : SIZE_MAX;
  };
  std::size_t bytes = number(line_after("/proc/meminfo", "MemAvailable:"), kibibyte);
  for (std::string group = line_after("/proc/self/cgroup", "0::") + "/"; !group.empty();) {
    group.erase(std::min(group.rfind('/'), group.size() - 1));
    const std::string limit = "/sys/fs/cgroup" + group + "/memory.max";
    bytes = std::min(bytes, number(line_after(limit), 1));
  }
  return bytes;
}

// Huge pages make the first touch of a large array several times quicker. The mapping is our own,
// so the advice does not reach the program's heap.
Memory allocate_on_host(std::size_t bytes) {
  constexpr std::size_t alignment = 64;
  if (bytes >= 8 * mebibyte) {
    void* const pages =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages != MAP_FAILED) {
      madvise(pages, bytes, MADV_HUGEPAGE);
      return {static_cast<std::byte*>(pages), [bytes](std::byte* first) { munmap(first, bytes); }};
    }
  } else if (void* const memory = std::aligned_alloc(alignment, round_up(bytes + 1, alignment))) {
    return {static_cast<std::byte*>(memory), [](std::byte* first) { std::free(first); }};
  }
  throw Error("cannot allocate " + gigabytes(bytes) + " of host memory", Status::out_of_memory);
}

void require_host_memory(std::size_t bytes, const std::string& purpose) {
  if (bytes < 64 * mebibyte) return;  // Asking would cost more than such work does.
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
