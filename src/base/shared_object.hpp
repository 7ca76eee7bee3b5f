#pragma once

#include <dlfcn.h>

#include <cerrno>
#include <string>

#include "base/address_range.hpp"
#include "base/function_ref.hpp"

namespace fftlift {

template <class Pointer>
Pointer find_symbol(void* library, const std::string& name) {
  return reinterpret_cast<Pointer>(dlsym(library, name.c_str()));
}

// For a scope in which names are looked for, so that the program finds no error of ours afterwards.
class QuietLoader {
 public:
  QuietLoader() = default;
  ~QuietLoader() {
    dlerror();
    errno = error_number_;
  }
  QuietLoader(const QuietLoader&) = delete;
  QuietLoader& operator=(const QuietLoader&) = delete;

 private:
  const int error_number_ = errno;
};

// Says why the last dlopen failed.
std::string loader_error();

// The file that an address was loaded from, or nothing.
std::string file_holding(const void* address);

// Returns "." for a bare file name.
std::string folder_of(const std::string& path);

// The folder of the binary that this code is in, with links resolved.
std::string own_folder();

// The loaded segment that an address lies in.
AddressRange segment_holding(const void* address);

// Lets `write` change these bytes of a loaded file, even if the loader has made them read-only. It
// is not called if the system forbids that.
void with_write_access(const void* address, std::size_t bytes, FunctionRef<void()> write);

}  // namespace fftlift
