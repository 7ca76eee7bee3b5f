#include "ways/gpu/transfer/mappings.hpp"

#include <fcntl.h>

#include <array>
#include <charconv>
#include <string_view>

#include "base/file_descriptor.hpp"
#include "base/shared_memory.hpp"

namespace fftlift {
namespace {

// A line reads "begin-end access offset device inode name".
Mapping mapping_of(std::string_view line) {
  const auto take = [&](char end) {
    const std::string_view word = line.substr(0, line.find(end));
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(end, word.size())));
    return word;
  };
  const auto address = [&](char end) {
    const std::string_view word = take(end);
    std::uintptr_t value = 0;
    std::from_chars(word.data(), word.data() + word.size(), value, 16);
    return value;
  };
  Mapping mapping{{address('-'), address(' ')}};
  const std::string_view access = take(' ');
  take(' ');
  take(' ');
  const bool is_private = take(' ') == "0" && access.size() == 4 && access[3] == 'p';
  if (access.substr(0, 2) == "rw" && (is_private || line.rfind(SharedMemory::path_prefix, 0) == 0))
    mapping.use = line == "[heap]" ? Mapping::Use::heap : Mapping::Use::anonymous;
  if (is_private && access == "---p") mapping.use = Mapping::Use::reserved;
  return mapping;
}

}  // namespace

void for_each_mapping(FunctionRef<bool(const Mapping&)> visit) {
  const FileDescriptor file(open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC));
  std::array<char, 4096> text{};
  std::array<char, 128> line{};  // The rest of a longer one is a file's name.
  std::size_t length = 0;
  for (ssize_t bytes = 0; (bytes = read(file.number(), text.data(), text.size())) > 0;) {
    for (const char c : std::string_view(text.data(), static_cast<std::size_t>(bytes))) {
      if (c != '\n') {
        if (length < line.size()) line.at(length++) = c;
      } else if (!visit(mapping_of({line.data(), std::exchange(length, 0)}))) {
        return;
      }
    }
  }
}

MappingsUnder mappings_under(AddressRange range) {
  MappingsUnder found;
  AddressRange& all = found.with_reserves;
  std::uintptr_t covered = range.begin;
  for_each_mapping([&](const Mapping& mapping) {
    const bool is_reserve = mapping.use == Mapping::Use::reserved;
    const bool adjoins = mapping.range.begin == all.end;
    if (mapping.range.end <= range.begin) {
      all = is_reserve ? mapping.range : AddressRange{};
      return true;
    }
    if (covered >= range.end) {
      if (is_reserve && adjoins) all.end = mapping.range.end;
      return false;
    }
    if (is_reserve || mapping.use == Mapping::Use::other || mapping.range.begin > covered)
      return false;
    found.parts.push_back(mapping.range);
    found.is_heap = mapping.use == Mapping::Use::heap;
    all = {adjoins ? all.begin : mapping.range.begin, covered = mapping.range.end};
    return true;
  });
  return covered >= range.end ? found : MappingsUnder{};
}

}  // namespace fftlift
