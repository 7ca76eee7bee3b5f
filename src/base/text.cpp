#include "base/text.hpp"

#include <algorithm>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <string_view>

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

// The bytes of the character that begins the text, or 0 if that is not UTF-8 (RFC 3629).
std::size_t character_bytes(std::string_view text) {
  const auto byte = [&](std::size_t at) -> unsigned {
    return at < text.size() ? static_cast<unsigned char>(text[at]) : 0U;
  };
  if (byte(0) < 0x80) return 1;
  if (byte(0) < 0xc2 || byte(0) > 0xf4) return 0;
  const std::size_t bytes = 2U + (byte(0) >= 0xe0 ? 1 : 0) + (byte(0) >= 0xf0 ? 1 : 0);
  unsigned code = byte(0) & 0x7fU >> bytes;
  for (std::size_t at = 1; at < bytes; ++at) {
    if (byte(at) >> 6 != 2) return 0;
    code = code << 6 | (byte(at) & 0x3f);
  }
  const bool is_overlong = (bytes == 3 && code < 0x800) || (bytes == 4 && code < 0x10000);
  return is_overlong || (code >= 0xd800 && code < 0xe000) || code > 0x10ffff ? 0 : bytes;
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

std::string json_string(const std::string& text) {
  std::string json = "\"";
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t bytes = character_bytes(rest);
    if (rest[0] == '"' || rest[0] == '\\') json += '\\';
    if (bytes == 0) {
      json += "\\ufffd";
    } else {
      json += static_cast<unsigned char>(rest[0]) < ' ' ? " " : rest.substr(0, bytes);
    }
    rest.remove_prefix(std::max<std::size_t>(bytes, 1));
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
