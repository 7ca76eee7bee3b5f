// Formatting that ignores the program's locale, where a decimal comma would break JSON.
#pragma once

#include <string>
#include <type_traits>
#include <vector>

namespace fftlift {

std::string with_decimals(double value, int decimals);

// Formats a number for a message.
std::string number_text(double value, int most_digits = 6);

std::vector<std::string> split(const std::string& text, char separator);
std::string join(const std::vector<std::string>& parts, const std::string& separator);

// One line for each row. `alignments` has an 'l' or an 'r' for each column.
std::string align_columns(const std::vector<std::vector<std::string>>& rows,
                          const std::string& alignments);

std::string json_string(const std::string& text);
std::string json_number(double value);
std::string json_list(const std::vector<std::string>& values);
// Puts each value on a line of its own, which suits long values.
std::string json_lines(const std::vector<std::string>& values);

class JsonObject {
 public:
  JsonObject& raw(const char* key, const std::string& json);

  template <class Value>
  JsonObject& add(const char* key, const Value& value) {
    if constexpr (std::is_same_v<Value, bool>) {
      return raw(key, value ? "true" : "false");
    } else if constexpr (std::is_integral_v<Value>) {
      return raw(key, std::to_string(value));
    } else if constexpr (std::is_floating_point_v<Value>) {
      return raw(key, json_number(value));
    } else {
      return raw(key, json_string(value));
    }
  }

  std::string text() const { return "{" + join(members_, ", ") + "}"; }

 private:
  std::vector<std::string> members_;
};

}  // namespace fftlift
