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
#include <optional>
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

bool holds(std::string_view text, std::string_view part) {
  return memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
}

void read_dynamic(const Bytes& bytes, const Elf64_Shdr& section, std::uint64_t names,
                  ElfFile& file) {
  for (std::uint64_t i = 0; i < section.sh_size / sizeof(Elf64_Dyn); ++i) {
    const auto entry = bytes.at<Elf64_Dyn>(section.sh_offset, i);
    if (entry.d_tag == DT_NEEDED) file.needed.emplace_back(bytes.text_at(names + entry.d_un.d_val));
  }
}

void read_symbols(const Bytes& bytes, const Elf64_Shdr& section, std::uint64_t names,
                  ElfFile& file) {
  for (std::uint64_t i = 0; i < section.sh_size / sizeof(Elf64_Sym); ++i) {
    const auto symbol = bytes.at<Elf64_Sym>(section.sh_offset, i);
    const std::string name(bytes.text_at(names + symbol.st_name));
    if (strcasestr(name.c_str(), "fft") == nullptr && strcasestr(name.c_str(), "dfti") == nullptr)
      continue;
    (symbol.st_shndx == SHN_UNDEF ? file.imports : file.exports).push_back(name);
  }
}

// The loader goes by segments, so a file cannot hide this by its sections.
bool names_auditor(const Bytes& bytes, const Elf64_Phdr& dynamic) {
  for (std::uint64_t i = 0;; ++i) {
    const auto tag = bytes.at<Elf64_Dyn>(dynamic.p_offset, i).d_tag;
    if (tag == DT_AUDIT || tag == DT_DEPAUDIT || tag == DT_NULL) return tag != DT_NULL;
  }
}

// As ldd(1), in which the loader maps files and runs none. It is our own loader, since the program
// may name any, and it gets none of the variables that would make it relocate or audit.
std::optional<std::string> trace_loading(const std::string& program) {
  std::string loader = ElfFile("/proc/self/exe").loader;
  std::string path = std::filesystem::canonical(program);  // From which $ORIGIN follows.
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

ElfFile::ElfFile(std::string file) : path(std::move(file)) {
  const Bytes bytes(path);
  if (bytes.all.substr(0, SELFMAG) != ELFMAG)
    throw Error(path + " is not a program or a shared library");
  const auto header = bytes.at<Elf64_Ehdr>(0);
  static const auto own = Bytes("/proc/self/exe").at<Elf64_Ehdr>(0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != own.e_machine) {
    throw Error(path + " is built for another kind of machine, or for 32 bits");
  }
  for (std::uint64_t i = 0; i < header.e_phnum; ++i) {
    const auto segment = bytes.at<Elf64_Phdr>(header.e_phoff, i);
    if (segment.p_type == PT_INTERP) loader = bytes.text_at(segment.p_offset);
    if (segment.p_type == PT_DYNAMIC) has_auditor |= names_auditor(bytes, segment);
  }
  for (std::uint64_t i = 0; i < header.e_shnum; ++i) {
    const auto section = bytes.at<Elf64_Shdr>(header.e_shoff, i);
    const auto names = [&] {
      return bytes.at<Elf64_Shdr>(header.e_shoff, section.sh_link).sh_offset;
    };
    if (section.sh_type == SHT_DYNAMIC) read_dynamic(bytes, section, names(), *this);
    if (section.sh_type == SHT_DYNSYM) read_symbols(bytes, section, names(), *this);
    if (section.sh_type == SHT_PROGBITS && section.sh_flags == SHF_ALLOC) {
      // Every FFTW 3 has the names of its solvers, for wisdom.
      const std::string_view constants = bytes.from(section.sh_offset).substr(0, section.sh_size);
      has_fftw_inside |= holds(constants, std::string("_dft_vrank") + "_geq1_register");
    }
  }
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
