#include "cli/command.hpp"

#include <getopt.h>

#include <cstdio>
#include <cstdlib>

#include "base/error.hpp"

namespace fftlift::cli {

std::vector<std::string> parse_options(const Command& command, int argc, char** argv) {
  constexpr int first_code = 256;  // The codes of long options lie beyond all letters.
  std::vector<option> table{{"help", no_argument, nullptr, 'h'}};
  for (const Option& known : command.options) {
    table.push_back({known.name, known.has_value ? required_argument : no_argument, nullptr,
                     first_code + static_cast<int>(table.size()) - 1});
  }
  table.push_back({});

  std::vector<std::string> words;
  for (int at = optind, code = 0;
       (code = getopt_long(argc, argv, command.ends_in_program ? "+:h" : "-:h", table.data(),
                           nullptr)) != -1;
       at = optind) {
    const std::string word = argv[at];
    const std::string value = optarg != nullptr ? optarg : "";
    const bool is_next_option = optarg == argv[optind - 1] && value.rfind("--", 0) == 0;
    if (code == 'h') std::exit(std::fputs(command.usage, stdout) < 0 ? 1 : 0);
    if (code == '?')
      throw Error("unknown option '" + word + "'; see fftlift " + command.name + " --help");
    if (code == 1) {
      words.push_back(value);
    } else if (code == ':' || (optarg != nullptr && (value.empty() || is_next_option))) {
      throw Error(word.substr(0, word.find('=')) + " lacks a value");
    } else {
      command.options.at(static_cast<std::size_t>(code - first_code)).take(value);
    }
  }
  words.insert(words.end(), argv + optind, argv + argc);
  return words;
}

}  // namespace fftlift::cli
