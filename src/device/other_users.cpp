#include "device/other_users.hpp"

#include <fcntl.h>
#include <link.h>

#include <algorithm>
#include <string>
#include <utility>

#include "base/file_descriptor.hpp"
#include "base/loaded_objects.hpp"

namespace fftlift {
namespace {

bool begins_with_any(const std::string& name, std::initializer_list<const char*> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](const char* prefix) { return name.rfind(prefix, 0) == 0; });
}

// The only sign of a static CUDA runtime. Sections are not loaded, so the file must tell.
bool has_gpu_code(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const auto read_at = [&](std::uint64_t offset, void* to, std::size_t bytes) {
    return pread(file.number(), to, bytes, static_cast<off_t>(offset)) ==
           static_cast<ssize_t>(bytes);
  };
  ElfW(Ehdr) header{};
  ElfW(Shdr) table{};
  if (!read_at(0, &header, sizeof header) ||
      !read_at(header.e_shoff + header.e_shstrndx * sizeof table, &table, sizeof table))
    return false;
  std::string names(std::min<std::size_t>(table.sh_size, 1 << 16), '\0');
  return read_at(table.sh_offset, names.data(), names.size()) &&
         names.find(".nv_fatbin") != std::string::npos;
}

bool can_call_cuda(const LoadedObject& object, bool reads_libraries) {
  // Our own modules do not count, nor do the libraries that they bring.
  if (begins_with_any(object.file_name(), {"libfftlift", "libcuda.", "libcufft.", "libnvJitLink",
                                           "libnvrtc", "libnvidia-"}))
    return false;
  const auto is_cuda = [](const std::string& name) {
    return begins_with_any(name, {"libcuda.", "libcudart.", "libcufft."});
  };
  return is_cuda(object.soname) ||
         std::any_of(object.needed.begin(), object.needed.end(), is_cuda) ||
         (object.path.empty() ? has_gpu_code("/proc/thread-self/exe")
                              : reads_libraries && has_gpu_code(object.path));
}

}  // namespace

bool OtherCudaUsers::are_loaded() {
  if (const std::uint64_t loads = loads_and_unloads();
      !found_ && std::exchange(loads_, loads) != loads) {
    const std::vector<LoadedObject> objects = loaded_objects();
    found_ = std::any_of(objects.begin(), objects.end(), [&](const LoadedObject& object) {
      return can_call_cuda(object, reads_libraries_);
    });
  }
  return found_;
}

}  // namespace fftlift
