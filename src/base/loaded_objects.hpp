// The program and its libraries, as the loader has them now.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/address_range.hpp"

namespace fftlift {

struct LoadedObject {
  std::string path;  // Empty for the program.
  AddressRange span;
  std::vector<std::string> needed;  // As it names them.
  std::string soname;
  std::string_view symbol_names;  // Valid while it is loaded.
  const void* dynamic = nullptr;  // Its dynamic section.
  std::uintptr_t base = 0;

  std::string file_name() const { return path.substr(path.rfind('/') + 1); }
  // Whether it imports or exports this symbol.
  bool names(const std::string& symbol) const {
    return symbol_names.find(symbol + '\0') != std::string_view::npos;
  }
  bool needs(const LoadedObject& other) const;
  // Its own definition, and not that of a library which it needs. Null if it has none.
  void* definition_of(const char* name) const;
  // A dlopen handle, which keeps it loaded for good.
  void* hold() const;
  // From now on its calls of this imported function go to another.
  void redirect(std::string_view name, const void* to) const;
};

// In the order of loading, so the program is first.
std::vector<LoadedObject> loaded_objects();

// Changes whenever the list does.
std::uint64_t loads_and_unloads();

}  // namespace fftlift
