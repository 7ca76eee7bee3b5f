#include "cli/doctor/elf_file.hpp"

#include <elf.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string_view>

#include "base/error.hpp"
#include "base/file_descriptor.hpp"
#include "base/host_memory.hpp"
#include "base/text.hpp"

namespace fftlift::cli {
namespace {

// A file's bytes, with every read checked against its end.
class Bytes {
 public:
  explicit Bytes(const std::string& path) : path_(path) {
    const FileDescriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    struct stat status {};
    if (fstat(file.number(), &status) != 0 || !S_ISREG(status.st_mode)) {
      throw Error("cannot read " + path + ": it is not a file that you may read");
    }
    const auto size = static_cast<std::size_t>(status.st_size);
    void* const first = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
    if (first == MAP_FAILED) return;
    mapping_ = {static_cast<std::byte*>(first), [size](std::byte* at) { munmap(at, size); }};
    all = {static_cast<const char*>(first), size};
  }

  template <class Value>
  Value at(std::uint64_t offset, std::uint64_t index = 0) const {
    const std::string_view rest = from(offset);
    if (index >= rest.size() / sizeof(Value)) damaged();
    Value value;
    std::memcpy(&value, rest.data() + index * sizeof value, sizeof value);
    return value;
  }

  std::string_view from(std::uint64_t offset) const {
    if (offset > all.size()) damaged();
    return all.substr(offset);
  }

  std::string_view text_at(std::uint64_t offset) const {
    return from(offset).substr(0, from(offset).find('\0'));
  }

  std::string_view all;

 private:
  [[noreturn]] void damaged() const { throw Error(path_ + " is damaged or cut short"); }

  std::string path_;
  Memory mapping_;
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

// The loader goes by segments, so this needs no sections, and a file cannot hide anything by them.
class DynamicSegment {
 public:
  DynamicSegment(const Bytes& bytes, std::vector<Elf64_Phdr> loads, std::uint64_t offset)
      : bytes_(bytes), loads_(std::move(loads)) {
    for (std::uint64_t i = 0;; ++i) {
      const auto entry = bytes.at<Elf64_Dyn>(offset, i);
      if (entry.d_tag == DT_NULL) break;
      entries_.emplace(entry.d_tag, entry.d_un.d_val);
    }
  }

  void read_into(ElfFile& file) const {
    file.has_auditor |= entries_.count(DT_AUDIT) + entries_.count(DT_DEPAUDIT) != 0;
    if (value(DT_SYMTAB) == 0) return;
    const std::uint64_t symbols = offset_of(DT_SYMTAB);
    const std::uint64_t names = offset_of(DT_STRTAB);
    for (auto [at, end] = entries_.equal_range(DT_NEEDED); at != end; ++at)
      file.needed.emplace_back(bytes_.text_at(names + at->second));
    std::set<std::uint64_t> relocated;
    for (const auto& [table, size] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
      const std::uint64_t first = offset_of(table);
      for (std::uint64_t i = 0, n = value(size) / sizeof(Elf64_Rela); i < n; ++i)
        relocated.insert(ELF64_R_SYM(bytes_.at<Elf64_Rela>(first, i).r_info));
    }
    const std::uint64_t count =
        std::max(hashed_symbols(), relocated.empty() ? 0 : *relocated.rbegin() + 1);
    for (std::uint64_t i = 0; i < count; ++i) {
      const auto symbol = bytes_.at<Elf64_Sym>(symbols, i);
      const std::string name(bytes_.text_at(names + symbol.st_name));
      if (!is_of_interest(name)) continue;
      (symbol.st_shndx == SHN_UNDEF ? file.imports : file.exports).push_back(name);
      if (symbol.st_shndx != SHN_UNDEF && relocated.count(i) != 0)
        file.interposable.push_back(name);
    }
  }

 private:
  std::uint64_t value(std::int64_t tag) const {
    const auto found = entries_.find(tag);
    return found != entries_.end() ? found->second : 0;
  }

  std::uint64_t offset_of(std::int64_t tag) const {
    const std::uint64_t address = value(tag);
    for (const Elf64_Phdr& load : loads_) {
      if (address - load.p_vaddr < load.p_filesz) return address - load.p_vaddr + load.p_offset;
    }
    return UINT64_MAX / 2;
  }

  // Only the hash tables tell how many there are. GNU's has a header of four words, a Bloom filter,
  // the buckets, and then one word for each symbol, which is odd at the end of a chain.
  std::uint64_t hashed_symbols() const {
    if (value(DT_HASH) != 0) return bytes_.at<std::uint32_t>(offset_of(DT_HASH), 1);
    if (value(DT_GNU_HASH) == 0) return 0;
    const auto word = [&, table = offset_of(DT_GNU_HASH)](std::uint64_t i) -> std::uint64_t {
      return bytes_.at<std::uint32_t>(table, i);
    };
    const std::uint64_t first = word(1);
    const std::uint64_t buckets = 4 + 2 * word(2);
    std::uint64_t last = 0;
    for (std::uint64_t i = 0; i < word(0); ++i) last = std::max(last, word(buckets + i));
    if (last < first) return first;
    while (word(buckets + word(0) + last - first) % 2 == 0) ++last;
    return last + 1;
  }

  const Bytes& bytes_;
  const std::vector<Elf64_Phdr> loads_;
  std::multimap<std::int64_t, std::uint64_t> entries_;
};

void read_symbol_table(const Bytes& bytes, const Elf64_Ehdr& header, ElfFile& file) {
  for (std::uint64_t s = 0; s < header.e_shnum; ++s) {
    const auto section = bytes.at<Elf64_Shdr>(header.e_shoff, s);
    if (section.sh_type != SHT_SYMTAB) continue;
    const std::uint64_t names = bytes.at<Elf64_Shdr>(header.e_shoff, section.sh_link).sh_offset;
    for (std::uint64_t i = 0; i < section.sh_size / sizeof(Elf64_Sym); ++i) {
      const auto symbol = bytes.at<Elf64_Sym>(section.sh_offset, i);
      const std::string name(bytes.text_at(names + symbol.st_name));
      if (symbol.st_shndx != SHN_UNDEF && is_of_interest(name)) file.defined.push_back(name);
    }
  }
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
  return std::string(Bytes("/proc/self/fd/" + std::to_string(output.number())).all);
}

}  // namespace

ElfFile::ElfFile(std::string file, bool thorough) : path(std::move(file)) {
  const Bytes bytes(path);
  if (bytes.all.substr(0, SELFMAG) != ELFMAG)
    throw Error(path + " is not a program or a shared library");
  const auto header = bytes.at<Elf64_Ehdr>(0);
  static const auto own = Bytes("/proc/self/exe").at<Elf64_Ehdr>(0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != own.e_machine) {
    throw Error(path + " is built for another kind of machine, or for 32 bits");
  }
  std::vector<Elf64_Phdr> loads;
  std::vector<std::uint64_t> dynamics;
  for (std::uint64_t i = 0; i < header.e_phnum; ++i) {
    const auto segment = bytes.at<Elf64_Phdr>(header.e_phoff, i);
    if (segment.p_type == PT_INTERP) loader = bytes.text_at(segment.p_offset);
    if (segment.p_type == PT_DYNAMIC) dynamics.push_back(segment.p_offset);
    if (segment.p_type != PT_LOAD) continue;
    loads.push_back(segment);
    if (!thorough) continue;
    // Every FFTW 3 has the names of its solvers, for wisdom, MKL those of its settings, and CONTACT
    // its messages.
    const std::string_view contents = bytes.from(segment.p_offset).substr(0, segment.p_filesz);
    has_fftw_inside |= holds(contents, "_dft_vrank", "_geq1_register");
    has_mkl_inside |= holds(contents, "MKL_DOMAIN", "_FFT");
    has_contact_inside |= holds(contents, "Panag: Outer", " Loop Diverges");
  }
  for (const std::uint64_t offset : dynamics) DynamicSegment(bytes, loads, offset).read_into(*this);
  if (thorough) read_symbol_table(bytes, header, *this);
}

bool ElfFile::has_text(const std::string& text) const { return holds(Bytes(path).all, text, ""); }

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
