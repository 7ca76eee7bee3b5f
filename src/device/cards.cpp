#include "device/cards.hpp"

#include <glob.h>
#include <unistd.h>

#include <cstdlib>

#include "base/text.hpp"

namespace fftlift {
namespace {

// A scheduler leaves the files of all cards in place, and forbids those that are another's.
std::vector<std::string> permitted_cards(const std::string& root) {
  std::vector<std::string> cards;
  for (const char* const pattern : {"/dev/nvidia[0-9]", "/dev/nvidia[0-9][0-9]", "/dev/dxg"}) {
    glob_t found{};
    glob((root + pattern).c_str(), 0, nullptr, &found);
    for (std::size_t path = 0; path < found.gl_pathc; ++path) {
      if (access(found.gl_pathv[path], R_OK | W_OK) == 0)
        cards.emplace_back(found.gl_pathv[path] + root.size());
    }
    globfree(&found);
  }
  return cards;
}

}  // namespace

// The variable lists numbers among the permitted cards, or names such as GPU-8932f937. CUDA stops
// at the first entry that is neither.
std::vector<std::string> visible_cards(const Environment& environment, const std::string& root) {
  std::vector<std::string> permitted = permitted_cards(root);
  const char* const list = environment("CUDA_VISIBLE_DEVICES");
  if (list == nullptr) return permitted;
  std::vector<std::string> cards;
  for (const std::string& entry : split(list, ',')) {
    char* end = nullptr;
    const unsigned long number = std::strtoul(entry.c_str(), &end, 10);
    const bool is_name = entry.rfind("GPU-", 0) == 0 || entry.rfind("MIG-", 0) == 0;
    if (!is_name && (end == entry.c_str() || number >= permitted.size())) break;
    cards.push_back(is_name ? entry : permitted[number]);
  }
  return cards;
}

}  // namespace fftlift
