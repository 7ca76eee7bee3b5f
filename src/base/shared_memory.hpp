// Memory of our own that other processes of the same user on this machine can read.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "base/file_descriptor.hpp"
#include "base/host_memory.hpp"

namespace fftlift {

class SharedMemory {
 public:
  // /proc shows the memory under this name. Nothing but unmapping takes its pages away.
  static constexpr const char* path_prefix = "/memfd:fftlift-";

  // A ticket is plain bytes, so that a message can carry it. An empty one opens nothing.
  struct Ticket {
    std::array<char, 65> host{};
    std::array<char, 32> name{};
    int process = 0;
    int descriptor = 0;
    std::size_t bytes = 0;
  };

  // Private if `wanted` is false, or if `ulimit -f` is too low for it. Throws Error.
  SharedMemory(std::size_t bytes, bool wanted);

  std::byte* data() const { return memory_.get(); }
  const Ticket& ticket() const { return ticket_; }
  // Ends the ticket, so that the program finds no descriptor of ours.
  void close_to_others();

  // For reading. Null if the owner is on another machine, or out of reach.
  static Memory open(const Ticket& ticket);

 private:
  Ticket ticket_;
  std::optional<FileDescriptor> file_;
  Memory memory_;
};

}  // namespace fftlift
