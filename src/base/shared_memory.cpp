#include "base/shared_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <string>

#include "base/error.hpp"

namespace fftlift {
namespace {

Memory map_file(const FileDescriptor& file, std::size_t bytes, int access) {
  void* const pages = mmap(nullptr, bytes, access, MAP_SHARED, file.number(), 0);
  if (pages == MAP_FAILED) return nullptr;
  return {static_cast<std::byte*>(pages), [bytes](std::byte* first) { munmap(first, bytes); }};
}

std::array<char, 65> host_name() {
  std::array<char, 65> name{};
  gethostname(name.data(), name.size() - 1);
  return name;
}

}  // namespace

SharedMemory::SharedMemory(std::size_t bytes, bool wanted) {
  rlimit file_size{};  // A file that grows past this limit raises SIGXFSZ.
  getrlimit(RLIMIT_FSIZE, &file_size);
  if (!wanted || bytes > file_size.rlim_cur) {
    memory_ = allocate_on_host(bytes);
    return;
  }
  unsigned long long token = 0;
  getentropy(&token, sizeof token);
  static_cast<void>(std::snprintf(ticket_.name.data(), ticket_.name.size(), "fftlift-%llx", token));
  const FileDescriptor& file = file_.emplace(memfd_create(ticket_.name.data(), MFD_CLOEXEC));
  if (ftruncate(file.number(), static_cast<off_t>(bytes)) == 0)
    memory_ = map_file(file, bytes, PROT_READ | PROT_WRITE);
  if (!memory_) throw Error("cannot allocate shared memory", Status::out_of_memory);
  ticket_ = {host_name(), ticket_.name, getpid(), file.number(), bytes};
}

void SharedMemory::close_to_others() {
  ticket_ = {};
  file_.reset();
}

// In another container the same numbers may mean another file, but its name is not this one.
Memory SharedMemory::open(const Ticket& ticket) {
  if (ticket.bytes == 0 || ticket.host != host_name()) return nullptr;
  const std::string path =
      "/proc/" + std::to_string(ticket.process) + "/fd/" + std::to_string(ticket.descriptor);
  std::array<char, 64> target{};
  if (readlink(path.c_str(), target.data(), target.size() - 1) < 0 ||
      target.data() != "/memfd:" + std::string(ticket.name.data()) + " (deleted)")
    return nullptr;
  return map_file(FileDescriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC)), ticket.bytes,
                  PROT_READ);
}

}  // namespace fftlift
