#include "cli/doctor/elf_file.hpp"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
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

bool holds(std::string_view text, std::string_view part) {
  return memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
}

void read_dynamic(const Bytes& bytes, const Elf64_Shdr& section, std::uint64_t names,
                  ElfFile& file) {
  for (std::uint64_t i = 0; i < section.sh_size / sizeof(Elf64_Dyn); ++i) {
    const auto entry = bytes.at<Elf64_Dyn>(section.sh_offset, i);
    if (entry.d_tag == DT_NEEDED) file.needed.emplace_back(bytes.text_at(names + entry.d_un.d_val));
    if (entry.d_tag == DT_RPATH) file.rpath = bytes.text_at(names + entry.d_un.d_val);
    if (entry.d_tag == DT_RUNPATH) file.runpath = bytes.text_at(names + entry.d_un.d_val);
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

std::vector<std::string> folders_in(const std::string& list, const ElfFile& owner) {
  std::vector<std::string> folders = list.empty() ? std::vector<std::string>() : split(list, ':');
  const std::string origin = std::filesystem::canonical(owner.path).parent_path();
  for (std::string& folder : folders) {
    for (const std::string word : {"${ORIGIN}", "$ORIGIN"}) {
      if (const auto at = folder.find(word); at != std::string::npos)
        folder.replace(at, word.size(), origin);
    }
    if (folder.empty()) folder = ".";
  }
  return folders;
}

// The cache ends in the full paths of its libraries, each closed by a zero.
std::vector<std::string> cached_paths(const std::string& name) {
  std::vector<std::string> paths;
  if (!std::filesystem::exists("/etc/ld.so.cache")) return paths;
  const Bytes cache("/etc/ld.so.cache");
  const std::string ending = "/" + name + '\0';
  for (auto at = cache.all.find(ending); at != std::string::npos;
       at = cache.all.find(ending, at + 1)) {
    paths.emplace_back(cache.text_at(cache.all.rfind('\0', at) + 1));
  }
  return paths;
}

// In the order of ld.so(8).
std::optional<ElfFile> find_library(const std::string& name, const ElfFile& user,
                                    const ElfFile& program) {
  const char* const variable = std::getenv("LD_LIBRARY_PATH");
  const bool old_style = user.runpath.empty();
  std::vector<std::string> paths;
  for (const auto& folders :
       {folders_in(old_style ? user.rpath : "", user),
        folders_in(old_style ? program.rpath : "", program),
        folders_in(variable != nullptr ? variable : "", program), folders_in(user.runpath, user)}) {
    for (const std::string& folder : folders) paths.push_back(std::filesystem::path(folder) / name);
  }
  for (const std::string& path : cached_paths(name)) paths.push_back(path);
  for (const char* folder : {"/lib64/", "/usr/lib64/", "/lib/", "/usr/lib/"})
    paths.push_back(folder + name);
  if (name.find('/') != std::string::npos) paths = {name};

  for (const std::string& path : paths) {
    try {
      return ElfFile(std::filesystem::path(path).lexically_normal());
    } catch (const Error&) {  // The loader, too, passes over what is absent or for another machine.
    }
  }
  return std::nullopt;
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
    has_loader |= bytes.at<Elf64_Phdr>(header.e_phoff, i).p_type == PT_INTERP;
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
  std::set<std::string> seen;
  for (std::size_t user = 0; user < files.size(); ++user) {
    for (const std::string& name : std::vector(files[user].needed)) {
      if (!seen.insert(name).second) continue;
      auto found = find_library(name, files[user], files.front());
      found ? files.push_back(std::move(*found)) : missing.push_back(name);
    }
  }
}

}  // namespace fftlift::cli
