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
  std::vector<std::string> needed;  // These libraries are spelled as it names them.
  std::string soname;
  std::string_view symbol_names;  // Valid while it is loaded.
  const void* dynamic = nullptr;  // This is its dynamic section.
  std::uintptr_t base = 0;

  std::string file_name() const { return path.substr(path.rfind('/') + 1); }
  // Whether it imports or exports this symbol.
  bool names(const std::string& symbol) const {
    return symbol_names.find(symbol + '\0') != std::string_view::npos;
  }
  bool needs(const LoadedObject& other) const;
  // Its own definition, and not that of a library which it needs. Null if it has none.
  void* definition_of(const char* name) const;
  // Returns a dlopen handle, which keeps it loaded for good.
  void* hold() const;
  // Whether the loader has copied a library's data symbol to this address.
  bool holds_copy_at(const void* address) const;
  // From now on, only a caller that names their version finds its versioned symbols. It must
  // have been linked with --hash-style=both, whose older table has the number of symbols.
  void withdraw_versioned_names() const;
  // From now on its calls of this imported function go to another. With `only_from`, just those
  // that are bound to that definition do, and the function's address as the object sees it stays.
  // Returns how many of its bindings were changed.
  int redirect(std::string_view name, const void* to, const void* only_from = nullptr) const;
};

// They come in the order of loading, so the program is first.
std::vector<LoadedObject> loaded_objects();

// Changes whenever the list does.
std::uint64_t loads_and_unloads();

}  // namespace fftlift
