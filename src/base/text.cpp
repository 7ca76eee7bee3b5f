#include "base/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace fftlift {
namespace {

std::string printed(double value, std::chars_format notation, int precision) {
  constexpr std::size_t most_before_the_decimals = 312;
  std::string text(most_before_the_decimals + static_cast<std::size_t>(precision), ' ');
  return {text.data(), std::to_chars(text.data(), &text.back(), value, notation, precision).ptr};
}

}  // namespace

std::string with_decimals(double value, int decimals) {
  return printed(value, std::chars_format::fixed, decimals);
}

std::string number_text(double value, int most_digits) {
  return printed(value, std::chars_format::general, most_digits);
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

std::string json_string(const std::string& text) {
  std::string json = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') json += '\\';
    json += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  }
  return json + "\"";
}

std::string json_number(double value) {
  return std::isfinite(value) ? number_text(value, 9) : "null";
}

std::string json_list(const std::vector<std::string>& values) {
  return "[" + join(values, ", ") + "]";
}

std::string json_lines(const std::vector<std::string>& values) {
  return values.empty() ? "[]" : "[\n  " + join(values, ",\n  ") + "\n]";
}

JsonObject& JsonObject::raw(const char* key, const std::string& json) {
  members_.push_back(json_string(key) + ": " + json);
  return *this;
}

}  // namespace fftlift
