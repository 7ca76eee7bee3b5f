#include "base/loaded_objects.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>

#include "base/shared_object.hpp"

namespace fftlift {
namespace {

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers.
std::uintptr_t value_of(const LoadedObject& object, ElfW(Sxword) tag) {
  const auto* entry = static_cast<const ElfW(Dyn)*>(object.dynamic);
  while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
  return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

// The loader adds the base only where it may write to the dynamic section.
template <class Entry>
const Entry* table_of(const LoadedObject& object, ElfW(Sxword) tag) {
  const std::uintptr_t address = value_of(object, tag);
  const bool is_relative = address != 0 && address < object.base;
  return reinterpret_cast<const Entry*>(is_relative ? address + object.base : address);
}

void read_names(const ElfW(Dyn) * dynamic, LoadedObject& object) {
  object.dynamic = dynamic;
  const char* const names = table_of<char>(object, DT_STRTAB);
  for (const auto* entry = dynamic; names != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED) object.needed.emplace_back(names + entry->d_un.d_val);
    if (entry->d_tag == DT_STRSZ) object.symbol_names = {names, entry->d_un.d_val};
    if (entry->d_tag == DT_SONAME) object.soname = names + entry->d_un.d_val;
  }
}

LoadedObject object_of(const dl_phdr_info& info) {
  LoadedObject object{info.dlpi_name, {UINTPTR_MAX, 0}, {}, {}, {}, nullptr, info.dlpi_addr};
  for (int i = 0; i < info.dlpi_phnum; ++i) {
    const auto& segment = info.dlpi_phdr[i];
    const std::uintptr_t begin = info.dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_DYNAMIC) read_names(reinterpret_cast<const ElfW(Dyn)*>(begin), object);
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

// NOLINTBEGIN(performance-no-int-to-ptr)
bool LoadedObject::holds_copy_at(const void* address) const {
  const auto* const relocations = table_of<ElfW(Rela)>(*this, DT_RELA);
  return std::any_of(relocations, relocations + value_of(*this, DT_RELASZ) / sizeof *relocations,
                     [&](const ElfW(Rela) & relocation) {
                       return reinterpret_cast<void*>(base + relocation.r_offset) == address &&
                              ELF64_R_SYM(relocation.r_info) != 0;
                     });
}

// The loader lets a reference without a version take a hidden one only if that is the file's first.
// So each symbol of the first version becomes one of the second, and all are hidden.
void LoadedObject::withdraw_versioned_names() const {
  constexpr ElfW(Versym) second_version = 3;
  constexpr ElfW(Versym) hidden = 0x8000;
  const auto* const symbols = table_of<ElfW(Sym)>(*this, DT_SYMTAB);
  auto* const versions = const_cast<ElfW(Versym)*>(table_of<ElfW(Versym)>(*this, DT_VERSYM));
  const std::size_t count = table_of<ElfW(Word)>(*this, DT_HASH)[1];
  with_write_access(versions, count * sizeof *versions, [&] {
    for (std::size_t i = 0; i < count; ++i) {
      if (symbols[i].st_shndx != SHN_UNDEF && symbols[i].st_size > 0 &&
          versions[i] > VER_NDX_GLOBAL)
        versions[i] = second_version | hidden;
    }
  });
}

int LoadedObject::redirect(std::string_view name, const void* to, const void* only_from) const {
  const auto* const symbols = table_of<ElfW(Sym)>(*this, DT_SYMTAB);
  int redirected = 0;
  for (const auto& [table, bytes] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
    const auto* const relocations = table_of<ElfW(Rela)>(*this, table);
    if (only_from != nullptr && table == DT_RELA) continue;
    for (std::size_t i = 0; i < value_of(*this, bytes) / sizeof *relocations; ++i) {
      const auto& symbol = symbols[ELF64_R_SYM(relocations[i].r_info)];
      auto* const slot = reinterpret_cast<const void**>(base + relocations[i].r_offset);
      if (symbol.st_shndx != SHN_UNDEF || name != &symbol_names[symbol.st_name] ||
          (only_from != nullptr && *slot != only_from))
        continue;
      with_write_access(slot, sizeof to, [&] {
        __atomic_store_n(slot, to, __ATOMIC_RELEASE);
        ++redirected;
      });
    }
  }
  return redirected;
}
// NOLINTEND(performance-no-int-to-ptr)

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
