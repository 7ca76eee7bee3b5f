#include "device/cut_off.hpp"

#include <unistd.h>

#include <cerrno>

#include "base/loaded_objects.hpp"

namespace fftlift {
namespace {

long fail() {
  errno = EBADF;
  return -1;
}

// If this call failed, its caller would spin.
int find_nothing_ready() {
  usleep(50000);
  return 0;
}

}  // namespace

void cut_off_gpu_driver() {
  for (const LoadedObject& object : loaded_objects()) {
    if (object.soname.rfind("libcuda.so", 0) != 0) continue;
    for (const char* const name : {"read", "write", "close", "ioctl", "fcntl", "accept4", "sendmsg",
                                   "recvmsg", "shutdown", "ftruncate"})
      object.redirect(name, reinterpret_cast<const void*>(fail));
    object.redirect("poll", reinterpret_cast<const void*>(find_nothing_ready));
  }
}

}  // namespace fftlift
