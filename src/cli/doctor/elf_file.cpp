#include "cli/doctor/elf_file.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string_view>

#include "base/error.hpp"
#include "base/file_descriptor.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "cli/doctor/libelf.hpp"

namespace fftlift::cli {
namespace {

// Reads one of libelf's tables to its end.
template <class Table, class Entry>
std::vector<Entry> entries_of(Table* table, Entry* (*get)(Table*, int, Entry*)) {
  std::vector<Entry> entries;
  for (Entry entry; get(table, static_cast<int>(entries.size()), &entry) != nullptr;)
    entries.push_back(entry);
  return entries;
}

struct OpenElf {
  explicit OpenElf(const std::string& file)
      : path(file), descriptor(open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
    if (descriptor.number() < 0 || !std::filesystem::is_regular_file(path))
      throw Error("cannot read " + path + ": it is not a file that you may read");
    libelf().version(EV_CURRENT);
    elf.reset(libelf().begin(descriptor.number(), Libelf::read_mapped, nullptr));
    std::size_t size = 0;
    const char* const first = libelf().rawfile(elf.get(), &size);
    bytes = {first, size};
    if (elf && bytes.substr(0, SELFMAG) != ELFMAG)
      throw Error(path + " is not a program or a shared library");
    if (libelf().getehdr(elf.get(), &header) == nullptr) damaged();
  }

  std::string_view contents_of(const Elf64_Phdr& segment) const {
    if (segment.p_offset > bytes.size()) damaged();
    return bytes.substr(segment.p_offset, segment.p_filesz);
  }

  std::vector<std::pair<Libelf::Data*, Elf64_Shdr>> sections(std::uint32_t type) const {
    std::vector<std::pair<Libelf::Data*, Elf64_Shdr>> found;
    Libelf::Section* section = libelf().nextscn(elf.get(), nullptr);
    if (section == nullptr) damaged();
    for (Elf64_Shdr each; libelf().getshdr(section, &each) != nullptr;
         section = libelf().nextscn(elf.get(), section)) {
      if (each.sh_type == type) found.emplace_back(libelf().getdata(section, nullptr), each);
    }
    return found;
  }

  std::string name(const Elf64_Shdr& section, std::size_t offset) const {
    const char* const text = libelf().strptr(elf.get(), section.sh_link, offset);
    if (text == nullptr) damaged();
    return text;
  }

  [[noreturn]] void damaged() const {
    throw Error(path + " is damaged or cut short, or its table of sections has been removed");
  }

  const std::string path;
  const FileDescriptor descriptor;
  std::unique_ptr<Libelf::File, int (*)(Libelf::File*)> elf{nullptr, libelf().end};
  std::string_view bytes;
  Elf64_Ehdr header{};
};

// The part is given in halves, so that this program does not hold it.
bool holds(std::string_view text, const std::string& first_half, const char* second_half) {
  const std::string part = first_half + second_half;
  return memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
}

bool is_of_interest(const std::string& name) {
  const auto has = [&](const char* part) { return strcasestr(name.c_str(), part) != nullptr; };
  return has("fft") || has("dfti") || has("pmpi_init");
}

// The loader goes by segments, so a file could hide an auditor from its sections.
bool names_auditor(const OpenElf& file, const Elf64_Phdr& dynamic) {
  auto* const table =
      libelf().getdata_rawchunk(file.elf.get(), static_cast<std::int64_t>(dynamic.p_offset),
                                dynamic.p_filesz, Libelf::dynamic_entries);
  for (const Elf64_Dyn& entry : entries_of(table, libelf().getdyn)) {
    if (entry.d_tag == DT_NULL) return false;
    if (entry.d_tag == DT_AUDIT || entry.d_tag == DT_DEPAUDIT) return true;
  }
  file.damaged();
}

// The key is the symbol's index, by which relocations name it.
std::map<std::size_t, std::string> symbols_of(const OpenElf& file, std::uint32_t table,
                                              bool are_defined) {
  std::map<std::size_t, std::string> names;
  for (const auto& [data, header] : file.sections(table)) {
    const std::vector<Elf64_Sym> symbols = entries_of(data, libelf().getsym);
    for (std::size_t i = 0; i < symbols.size(); ++i) {
      if ((symbols[i].st_shndx != SHN_UNDEF) != are_defined) continue;
      const std::string name = file.name(header, symbols[i].st_name);
      if (is_of_interest(name)) names[i] = name;
    }
  }
  return names;
}

void read_needs(const OpenElf& file, ElfFile& found) {
  for (const auto& [data, header] : file.sections(SHT_DYNAMIC)) {
    for (const Elf64_Dyn& entry : entries_of(data, libelf().getdyn)) {
      if (entry.d_tag == DT_NEEDED) found.needed.push_back(file.name(header, entry.d_un.d_val));
    }
  }
  for (const auto& symbol : symbols_of(file, SHT_DYNSYM, false))
    found.imports.push_back(symbol.second);
}

void read_definitions(const OpenElf& file, ElfFile& found) {
  std::set<std::size_t> relocated;
  for (const auto& [data, header] : file.sections(SHT_RELA)) {
    if ((header.sh_flags & SHF_ALLOC) == 0) continue;  // The loader does not see these.
    for (const Elf64_Rela& relocation : entries_of(data, libelf().getrela))
      relocated.insert(ELF64_R_SYM(relocation.r_info));
  }
  for (const auto& [index, name] : symbols_of(file, SHT_DYNSYM, true)) {
    found.exports.push_back(name);
    if (relocated.count(index) != 0) found.interposable.push_back(name);
  }
  for (const auto& symbol : symbols_of(file, SHT_SYMTAB, true))
    found.defined.push_back(symbol.second);
}

// As ldd(1), in which the loader maps files and runs none. It is our own loader, since the program
// may name any, and it gets none of the variables that would make it relocate or audit.
std::optional<std::string> trace_loading(const std::string& program) {
  std::string loader = ElfFile("/proc/self/exe").loader;
  // The loader takes $ORIGIN from this path.
  std::string path = std::filesystem::canonical(program);
  const char* const folders = std::getenv("LD_LIBRARY_PATH");
  std::string search = std::string("LD_LIBRARY_PATH=") + (folders != nullptr ? folders : "");
  std::string trace = "LD_TRACE_LOADED_OBJECTS=1";
  const std::array<char*, 3> arguments{loader.data(), path.data(), nullptr};
  const std::array<char*, 3> environment{search.data(), trace.data(), nullptr};

  const FileDescriptor output(memfd_create("trace", MFD_CLOEXEC));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.number(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  int status =
      posix_spawn(&child, loader.c_str(), &actions, nullptr, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  if (status == 0) waitpid(child, &status, 0);
  if (status != 0) return std::nullopt;
  return text_of_file("/proc/self/fd/" + std::to_string(output.number()));
}

}  // namespace

ElfFile::ElfFile(std::string file, bool thorough) : path(std::move(file)) {
  const OpenElf opened(path);
  static const auto own_machine = OpenElf("/proc/self/exe").header.e_machine;
  if (opened.header.e_ident[EI_CLASS] != ELFCLASS64 || opened.header.e_machine != own_machine)
    throw Error(path + " is built for another kind of machine, or for 32 bits");
  for (const Elf64_Phdr& segment : entries_of(opened.elf.get(), libelf().getphdr)) {
    const std::string_view contents = opened.contents_of(segment);
    if (segment.p_type == PT_INTERP) loader = contents.substr(0, contents.find('\0'));
    if (segment.p_type == PT_DYNAMIC) has_auditor |= names_auditor(opened, segment);
    if (segment.p_type != PT_LOAD || !thorough) continue;
    // Every FFTW 3 has the names of its solvers, for wisdom, MKL those of its settings, and CONTACT
    // its messages.
    has_fftw_inside |= holds(contents, "_dft_vrank", "_geq1_register");
    has_mkl_inside |= holds(contents, "MKL_DOMAIN", "_FFT");
    has_contact_inside |= holds(contents, "Panag: Outer", " Loop Diverges");
  }
  read_needs(opened, *this);
  if (thorough) read_definitions(opened, *this);
}

bool ElfFile::has_text(const std::string& text) const {
  return holds(OpenElf(path).bytes, text, "");
}

LinkMap::LinkMap(const std::string& program) : files{ElfFile(program)} {
  if (files.front().needed.empty()) return;
  const auto trace = files.front().has_auditor ? std::nullopt : trace_loading(program);
  is_complete = trace.has_value();
  // Lines read "name => path (address)", "name => not found" or "path (address)".
  for (const std::string& line : split(trace.value_or(""), '\n')) {
    const auto arrow = line.find(" => ");
    const auto start = arrow != std::string::npos ? arrow + 4 : 1;
    if (line.empty()) continue;
    const std::string path = line.substr(start, line.rfind(" (0x") - start);
    if (path == "not found") {
      missing.push_back(line.substr(1, arrow - 1));
    } else if (std::filesystem::exists(path)) {  // The kernel's own library is no file.
      files.emplace_back(std::filesystem::path(path).lexically_normal());
    }
  }
}

}  // namespace fftlift::cli
