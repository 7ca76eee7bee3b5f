#pragma once

#include <dlfcn.h>

#include <string>

#include "base/address_range.hpp"

namespace fftlift {

template <class Pointer>
Pointer find_symbol(void* library, const std::string& name) {
  return reinterpret_cast<Pointer>(dlsym(library, name.c_str()));
}

// Why the last dlopen failed.
std::string loader_error();

// The file that an address was loaded from, or nothing.
std::string file_holding(const void* address);

// "." for a bare file name.
std::string folder_of(const std::string& path);

// The folder of the binary that this code is in, with links resolved.
std::string own_folder();

// The loaded segment that an address lies in.
AddressRange segment_holding(const void* address);

}  // namespace fftlift
