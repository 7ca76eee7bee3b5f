#include "base/text.hpp"

#include <algorithm>
#include <clocale>
#include <cstdio>

namespace fftlift {
namespace {

// It prints in the C locale, whatever the program's is.
std::string printed(double value, bool fixed, int precision) {
  constexpr std::size_t most_before_the_decimals = 312;
  static auto* const c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  std::string text(most_before_the_decimals + static_cast<std::size_t>(precision), ' ');
  auto* const programs = uselocale(c_locale);
  const int length =
      std::snprintf(text.data(), text.size(), fixed ? "%.*f" : "%.*g", precision, value);
  uselocale(programs);
  return text.substr(0, static_cast<std::size_t>(length));
}

}  // namespace

std::string with_decimals(double value, int decimals) { return printed(value, true, decimals); }

std::string number_text(double value, int most_digits) {
  return printed(value, false, most_digits);
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start <= text.size(); start += parts.back().size() + 1)
    parts.push_back(text.substr(start, text.find(separator, start) - start));
  return parts;
}

std::string join(const std::vector<std::string>& parts, const std::string& separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::string align_columns(const std::vector<std::vector<std::string>>& rows,
                          const std::string& alignments) {
  std::vector<std::size_t> widths(alignments.size());
  for (const auto& row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c) widths[c] = std::max(widths[c], row[c].size());
  }
  std::string text;
  for (auto row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c) {
      row[c].insert(alignments[c] == 'r' ? 0 : row[c].size(), widths[c] - row[c].size(), ' ');
    }
    const std::string line = join(row, "  ");
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

}  // namespace fftlift
