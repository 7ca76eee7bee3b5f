#include "frontends/dfti/release.hpp"

#include <array>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "frontends/dfti/constants.hpp"

// Naming it makes the linker export it from a program that has MKL linked statically.
extern "C" __attribute__((weak, visibility("default"))) void mkl_serv_get_version_string(
    char* text, int length);

namespace fftlift::dfti {

Release release_named(const char* version) {
  const char* const word = std::strstr(version, "Version ");
  if (word == nullptr) return Release::unknown;
  char* end = nullptr;
  const long year = std::strtol(word + std::strlen("Version "), &end, 10);
  const long update = *end == '.' ? std::strtol(end + 1, nullptr, 10) : 0;
  if (year == 0) return Release::unknown;
  if (year < 2023) return Release::packed;
  return std::pair(year, update) < std::pair(2026L, 2L) ? Release::unpadded : Release::by_domain;
}

Release linked_release() {
  static const Release release = [] {
    std::array<char, version_length + 1> text{};
    if (mkl_serv_get_version_string != nullptr)
      mkl_serv_get_version_string(text.data(), version_length);
    return release_named(text.data());
  }();
  return release;
}

}  // namespace fftlift::dfti
