// From glibc 2.35, the C++ runtime asks _dl_find_object for the tables that unwind a function. That
// does not know a library which dlopen has put ahead of the one that it was asked for, as the FFTW
// prefix has it do with ours. So our own copies of the runtime are linked to this one instead.
#include <dlfcn.h>
#include <link.h>

#include "base/address_range.hpp"

#ifdef DLFO_EH_SEGMENT_TYPE
// NOLINTBEGIN(bugprone-reserved-identifier, performance-no-int-to-ptr)
extern "C" int __wrap__dl_find_object(void* address, dl_find_object* result) {
  *result = {};
  result->dlfo_map_start = address;
  const auto look = [](dl_phdr_info* object, std::size_t /*size*/, void* data) {
    auto& found = *static_cast<dl_find_object*>(data);
    bool holds_it = false;
    found.dlfo_eh_frame = nullptr;
    for (int i = 0; i < object->dlpi_phnum; ++i) {
      const auto& segment = object->dlpi_phdr[i];
      auto* const first = reinterpret_cast<void*>(object->dlpi_addr + segment.p_vaddr);
      if (segment.p_type == DLFO_EH_SEGMENT_TYPE) found.dlfo_eh_frame = first;
      holds_it |= segment.p_type == PT_LOAD &&
                  fftlift::AddressRange::of(first, segment.p_memsz).contains(found.dlfo_map_start);
    }
    return holds_it ? 1 : 0;
  };
  return dl_iterate_phdr(look, result) != 0 ? 0 : -1;
}
// NOLINTEND(bugprone-reserved-identifier, performance-no-int-to-ptr)
#endif
