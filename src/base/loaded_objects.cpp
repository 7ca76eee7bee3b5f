#include "base/loaded_objects.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>

namespace fftlift {
namespace {

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers.
void read_names(const ElfW(Dyn) * dynamic, std::uintptr_t base, LoadedObject& object) {
  const char* names = nullptr;
  for (const auto* entry = dynamic; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != DT_STRTAB) continue;
    // The loader adds the base only where it may write to the table.
    const std::uintptr_t address = entry->d_un.d_ptr;
    names = reinterpret_cast<const char*>(address < base ? address + base : address);
  }
  for (const auto* entry = dynamic; names != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED) object.needed.emplace_back(names + entry->d_un.d_val);
    if (entry->d_tag == DT_STRSZ) object.symbol_names = {names, entry->d_un.d_val};
    if (entry->d_tag == DT_SONAME) object.soname = names + entry->d_un.d_val;
  }
}

LoadedObject object_of(const dl_phdr_info& info) {
  LoadedObject object{info.dlpi_name, {UINTPTR_MAX, 0}, {}, {}, {}};
  for (int i = 0; i < info.dlpi_phnum; ++i) {
    const auto& segment = info.dlpi_phdr[i];
    const std::uintptr_t begin = info.dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_DYNAMIC)
      read_names(reinterpret_cast<const ElfW(Dyn)*>(begin), info.dlpi_addr, object);
    if (segment.p_type != PT_LOAD) continue;
    object.span = {std::min(object.span.begin, begin),
                   std::max(object.span.end, begin + segment.p_memsz)};
  }
  return object;
}
// NOLINTEND(performance-no-int-to-ptr)

}  // namespace

bool LoadedObject::needs(const LoadedObject& other) const {
  return std::any_of(needed.begin(), needed.end(), [&](const std::string& name) {
    return name == other.soname || name.substr(name.rfind('/') + 1) == other.file_name();
  });
}

void* LoadedObject::hold() const {
  return dlopen(path.empty() ? nullptr : path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
}

void* LoadedObject::definition_of(const char* name) const {
  void* const handle = hold();
  if (handle == nullptr) return nullptr;
  void* const found = dlsym(handle, name);
  dlclose(handle);
  return span.contains(found) ? found : nullptr;
}

std::vector<LoadedObject> loaded_objects() {
  std::vector<LoadedObject> objects;
  const auto add = [](dl_phdr_info* info, std::size_t /*size*/, void* list) {
    static_cast<std::vector<LoadedObject>*>(list)->push_back(object_of(*info));
    return 0;
  };
  dl_iterate_phdr(add, &objects);
  return objects;
}

std::uint64_t loads_and_unloads() {
  std::uint64_t changes = 0;
  const auto read = [](dl_phdr_info* info, std::size_t /*size*/, void* count) {
    *static_cast<std::uint64_t*>(count) = info->dlpi_adds + info->dlpi_subs;
    return 1;
  };
  dl_iterate_phdr(read, &changes);
  return changes;
}

}  // namespace fftlift
