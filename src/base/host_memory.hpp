#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

namespace fftlift {

// Host, device or pinned memory, released by its deleter.
using Memory = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

// The memory is aligned for any vector instruction, and is not cleared. Throws Error.
Memory allocate_on_host(std::size_t bytes);
// The same outside the program's heap, which cannot shrink below a block that we keep in it.
Memory map_on_host(std::size_t bytes);

// What the process could still take: the least that is left on the machine, in its cgroups, and
// under `ulimit -v` and `-d`. `root` is as for cgroup_folders.
std::size_t available_host_bytes(const std::string& root = "");

// What the process has in memory now.
std::size_t resident_bytes();

// Throws Error unless this much is available. Linux would grant the allocation, and kill the
// process later.
void require_host_memory(std::size_t bytes, const std::string& purpose);

// False for a GPU's memory, and for an address that is not mapped.
bool host_can_read(const void* address);

}  // namespace fftlift
