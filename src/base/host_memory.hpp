#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

namespace fftlift {

// Host, device or pinned memory, released by its deleter.
using Memory = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

// Aligned for any vector instruction, and not cleared. Throws Error.
Memory allocate_on_host(std::size_t bytes);

// What the machine and the process's cgroup could give.
std::size_t available_host_bytes();

// Throws Error unless the machine and the process's cgroup have this much to give. Linux would
// grant the allocation, and kill the process later.
void require_host_memory(std::size_t bytes, const std::string& purpose);

// False for a GPU's memory, and for an address that is not mapped.
bool host_can_read(const void* address);

}  // namespace fftlift
