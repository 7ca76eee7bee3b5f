#include "base/loaded_objects.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/numbers.hpp"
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

// Where an x86-64 object takes an imported function's address, as a static MKL does malloc's, the
// linker gives its calls no slot of their own. Their stub jumps through the slot for the address.
// Such stubs follow the others, after _init. Returns the jump's four bytes of distance, or null.
char* stub_through(const LoadedObject& object, const void* slot) {
  constexpr std::size_t stub_bytes = 16;
  constexpr std::size_t most_shared_stubs = 256;
  const std::uintptr_t init = object.base + value_of(object, DT_INIT);
  if (init == object.base) return nullptr;
  const std::size_t stubs = value_of(object, DT_PLTRELSZ) / sizeof(ElfW(Rela)) + most_shared_stubs;
  // Each may have a second part, and no later segment is sure to be mapped.
  const std::uintptr_t end =
      std::min(init + 2 * stubs * stub_bytes, object.base + value_of(object, DT_FINI));
  for (std::uintptr_t at = round_up(init, std::uintptr_t{8}); at + 8 <= end; at += 8) {
    // These are the bytes of `jmp *slot`, alone or after `endbr64`.
    for (const std::string_view start :
         {"\xff\x25", "\xf3\x0f\x1e\xfa\xff\x25", "\xf3\x0f\x1e\xfa\xf2\xff\x25"}) {
      char* const field = reinterpret_cast<char*>(at) + start.size();
      const auto distance = static_cast<std::int32_t>(static_cast<const char*>(slot) - field - 4);
      if (std::memcmp(field - start.size(), start.data(), start.size()) == 0 &&
          std::memcmp(field, &distance, 4) == 0)
        return field;
    }
  }
  return nullptr;
}

// Gives that stub a new slot, which must be within 2 GiB. One store changes the jump.
bool give_own_slot(const LoadedObject& object, char* field, const void* function) {
  static std::atomic<std::size_t> given{0};
  const std::uintptr_t hint = object.span.begin - ++given * 64 * kibibyte;
  void* const slot = mmap(reinterpret_cast<void*>(hint), sizeof function, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (slot == MAP_FAILED) return false;
  *static_cast<const void**>(slot) = function;
  const std::ptrdiff_t distance = static_cast<char*>(slot) - field - 4;
  bool is_given = false;
  if (const auto near = static_cast<std::int32_t>(distance); near == distance) {
    with_write_access(field, sizeof near, [&] {
      std::memcpy(field, &near, sizeof near);
      is_given = true;
    });
  }
  if (!is_given) munmap(slot, sizeof function);
  return is_given;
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
    for (std::size_t i = 0; i < value_of(*this, bytes) / sizeof *relocations; ++i) {
      const auto& symbol = symbols[ELF64_R_SYM(relocations[i].r_info)];
      auto* const slot = reinterpret_cast<const void**>(base + relocations[i].r_offset);
      if (symbol.st_shndx != SHN_UNDEF || name != &symbol_names[symbol.st_name] ||
          (only_from != nullptr && *slot != only_from))
        continue;
      if (only_from != nullptr && table == DT_RELA) {
        char* const stub = stub_through(*this, slot);
        redirected += stub != nullptr && give_own_slot(*this, stub, to) ? 1 : 0;
        continue;
      }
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
