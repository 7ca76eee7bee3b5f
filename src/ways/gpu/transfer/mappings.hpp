// The process's mappings. /proc/self would have none once the first thread has ended.
#pragma once

#include <vector>

#include "base/address_range.hpp"
#include "base/function_ref.hpp"

namespace fftlift {

struct Mapping {
  // Pages of any other kind can be taken away without an event, as when a file is truncated.
  enum class Use { other, reserved, anonymous, heap };

  AddressRange range;
  Use use = Use::other;
};

// In the order of addresses, until `visit` returns false. It allocates nothing.
void for_each_mapping(FunctionRef<bool(const Mapping&)> visit);

struct MappingsUnder {
  // They are writable and anonymous, and together cover all of a range. Otherwise there are none.
  std::vector<AddressRange> parts;
  AddressRange with_reserves;  // They, and address space without access that adjoins them.
  bool is_heap = false;
};
MappingsUnder mappings_under(AddressRange range);

}  // namespace fftlift
