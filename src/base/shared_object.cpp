#include "base/shared_object.hpp"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>

#include "base/numbers.hpp"

namespace fftlift {
namespace {

using PathBuffer = std::array<char, PATH_MAX>;

struct Segment {
  AddressRange range;
  const char* file = "";
  ElfW(Word) flags = 0;
};

Segment segment_of_type(ElfW(Word) type, const void* address) {
  struct Search {
    ElfW(Word) type;
    const void* address;
    Segment found;
  } search{type, address, {}};
  const auto look = [](dl_phdr_info* object, std::size_t /*size*/, void* data) {
    auto& state = *static_cast<Search*>(data);
    for (int i = 0; i < object->dlpi_phnum; ++i) {
      const auto& header = object->dlpi_phdr[i];
      const std::uintptr_t begin = object->dlpi_addr + header.p_vaddr;
      const AddressRange segment{begin, begin + header.p_memsz};
      if (header.p_type == state.type && segment.contains(state.address)) {
        state.found = {segment,
                       *object->dlpi_name != '\0' ? object->dlpi_name : program_invocation_name,
                       header.p_flags};
        return 1;
      }
    }
    return 0;
  };
  dl_iterate_phdr(look, &search);
  return search.found;
}

// Found at load time: the loader's name may be relative, and the program may change its folder.
const PathBuffer own_file = []() noexcept {
  PathBuffer path{};
  const char* const name = segment_of_type(PT_LOAD, &own_file).file;
  const bool is_program = name == program_invocation_name;
  if (realpath(is_program ? "/proc/self/exe" : name, path.data()) == nullptr) path[0] = '\0';
  return path;
}();

}  // namespace

std::string loader_error() {
  const char* const error = dlerror();
  return error != nullptr ? error : "unknown error";
}

// dladdr would go through all of the file's symbols.
std::string file_holding(const void* address) { return segment_of_type(PT_LOAD, address).file; }

std::string folder_of(const std::string& path) {
  const auto slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash == 0 ? 1 : slash);
}

std::string own_folder() {
  // Another library's constructor can call in before ours has run.
  return folder_of(own_file[0] != '\0' ? own_file.data() : file_holding(&own_file));
}

AddressRange segment_holding(const void* address) {
  return segment_of_type(PT_LOAD, address).range;
}

// The loader closes only the whole pages of the part that it has filled in.
void with_write_access(const void* address, std::size_t bytes, FunctionRef<void()> write) {
  const auto page = static_cast<std::uintptr_t>(getpagesize());
  const AddressRange written = AddressRange::of(address, bytes);
  const Segment segment = segment_of_type(PT_LOAD, address);
  AddressRange closed{written.begin / page * page, round_up(written.end, page)};
  if ((segment.flags & PF_W) != 0)
    closed.end =
        std::min(closed.end, segment_of_type(PT_GNU_RELRO, address).range.end / page * page);
  if (closed.end <= closed.begin) return write();
  void* const first = reinterpret_cast<void*>(closed.begin);  // NOLINT(*-int-to-ptr)
  const int access = PROT_READ | ((segment.flags & PF_X) != 0 ? PROT_EXEC : 0);
  if (mprotect(first, closed.bytes(), access | PROT_WRITE) != 0) return;
  write();
  mprotect(first, closed.bytes(), access);
}

}  // namespace fftlift
