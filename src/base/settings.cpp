#include "base/settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <string_view>

#include "base/error.hpp"

namespace fftlift {
namespace {

std::string trimmed(const char* value) {
  const std::string text = value != nullptr ? value : "";
  const char* const blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), text) != words.end();
}

std::optional<int> parse_integer(std::string_view text, int least) {
  int value = 0;
  const char* const end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value);
  if (parsed.ec != std::errc{} || parsed.ptr != end || value < least) return std::nullopt;
  return value;
}

std::optional<RouteMode> parse_route(const std::string& text) {
  for (const auto mode :
       {RouteMode::automatic, RouteMode::cpu, RouteMode::gpu, RouteMode::repeatable}) {
    if (lower_case(text) == name_of(mode)) return mode;
  }
  return std::nullopt;
}

// "512M", "1.5 GiB" or plain bytes. The digits are read here because strtod follows the locale.
std::optional<std::size_t> parse_bytes(const std::string& text) {
  double value = 0;
  double fraction_scale = 1;
  bool after_point = false;
  std::size_t at = 0;
  for (; at < text.size(); ++at) {
    if (text[at] == '.' && !after_point) {
      after_point = true;
    } else if (text[at] >= '0' && text[at] <= '9') {
      value = 10 * value + (text[at] - '0');
      if (after_point) fraction_scale *= 10;
    } else {
      break;
    }
  }
  value /= fraction_scale;
  const std::string unit = lower_case(trimmed(text.c_str() + at));
  if (!is_one_of(unit, {"", "b"})) {
    const auto power = std::string_view("kmgt").find(unit[0]);
    if (power == std::string_view::npos || !is_one_of(unit.substr(1), {"", "b", "ib"})) {
      return std::nullopt;
    }
    value *= static_cast<double>(std::size_t{1} << (10 * (power + 1)));
  }
  if (value < 0x1p20 || value > 0x1p60) return std::nullopt;
  return static_cast<std::size_t>(value);
}

std::optional<bool> parse_switch(const std::string& text) {
  if (is_one_of(lower_case(text), {"1", "y", "yes", "on", "true"})) return true;
  if (is_one_of(lower_case(text), {"0", "n", "no", "off", "false"})) return false;
  return std::nullopt;
}

void parse_report(const std::string& text, Settings& settings) {
  settings.table_on_stdout = lower_case(text) == "stdout";
  const std::optional<bool> table =
      is_one_of(lower_case(text), {"stderr", "stdout", "table"}) ? true : parse_switch(text);
  settings.report_table = table.value_or(false);
  if (!table) settings.report_file = text;
}

}  // namespace

const char* name_of(RouteMode mode) {
  return std::array{"auto", "cpu", "gpu", "repeatable"}.at(static_cast<std::size_t>(mode));
}

Settings parse_settings(const Environment& environment, std::vector<std::string>& complaints) {
  const auto read = [&](const char* name, auto parse, const char* expected) {
    const std::string text = trimmed(environment(name));
    auto value = parse(text);
    if (!value && !text.empty()) {
      complaints.push_back(std::string(name) + "=" + text + ": expected " + expected);
    }
    return value;
  };
  const auto at_least = [](int least) {
    return [least](const std::string& text) { return parse_integer(text, least); };
  };

  Settings settings;
  static_cast<Launch&>(settings) = launch_of(environment);
  settings.route =
      read("FFTLIFT_ROUTE", parse_route, "auto, cpu, gpu or repeatable").value_or(settings.route);
  settings.memory_cap =
      read("FFTLIFT_MEMORY", parse_bytes, "a size of 1M or more, such as 512M or 2G");
  settings.threads = read("FFTLIFT_THREADS", at_least(1), "a number of threads, 1 or more");
  settings.device = read("FFTLIFT_DEVICE", at_least(0), "the number of a GPU, from 0");
  settings.vector_bits =
      read("FFTLIFT_VECTORS", at_least(128), "128, 256 or 512").value_or(settings.vector_bits);
  settings.pin = read("FFTLIFT_PIN", parse_switch, "0 or 1").value_or(settings.pin);
  settings.heap = read("FFTLIFT_HEAP", parse_switch, "0 or 1").value_or(settings.heap);
  for (const char* const name : {"OMP_NUM_THREADS", "MKL_NUM_THREADS"}) {
    const int given = leading_number(environment, {name}, 0);
    if (given > 0)
      settings.programs_threads = std::min(given, settings.programs_threads.value_or(given));
  }
  settings.fftw_location = trimmed(environment("FFTLIFT_FFTW"));
  parse_report(trimmed(environment("FFTLIFT_REPORT")), settings);
  settings.verify = read("FFTLIFT_VERIFY", parse_switch, "0 or 1").value_or(false);
  if (settings.verify && !settings.reporting()) settings.report_table = true;
  return settings;
}

bool is_unknown_setting(const std::string& name) {
  const std::string lower = lower_case(name);
  if (lower.rfind("fftlift_", 0) != 0) return false;
  // fftlift's own, and those by which module systems and build tools say where it is.
  const std::string word = lower.substr(8, lower.find('_', 8) - 8);
  if (is_one_of(word, {"private", "test", "build", "root", "dir", "home", "prefix", "version"}))
    return false;
  bool is_read = false;
  std::vector<std::string> none;
  parse_settings(
      [&](const char* asked) -> const char* {
        is_read |= name == asked;
        return nullptr;
      },
      none);
  return !is_read;
}

Settings read_settings() {
  std::vector<std::string> complaints;
  Settings settings = parse_settings(getenv, complaints);
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (is_unknown_setting(name)) complaints.push_back(name + ": fftlift has no such setting");
  }
  for (const auto& complaint : complaints) warn("ignoring " + complaint);
  return settings;
}

}  // namespace fftlift
