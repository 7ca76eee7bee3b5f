#include "support/subprocess.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "base/text.hpp"
#include "support/backend.hpp"

namespace fftlift::test {
namespace {

double number_after(const std::string& text, const std::string& key) {
  const auto at = text.find(key);
  return at == std::string::npos ? std::nan("") : std::strtod(&text[at + key.size()], nullptr);
}

}  // namespace

Scratch::Scratch() : folder_(std::filesystem::temp_directory_path() / "fftlift-test-XXXXXX") {
  if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make " + folder_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string read_file(const std::string& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

void write_file(const std::string& path, const std::string& contents) {
  std::ofstream(path, std::ios::binary) << contents;
}

double Outcome::reported(const std::string& key) const {
  return number_after(report, '"' + key + "\":");
}

std::string Outcome::report_line() const {
  std::string line;
  for (const std::string& each : split(report, '\n')) {
    if (!line.empty() && line.back() == ',') line += ' ';
    line += each.substr(std::min(each.find_first_not_of(' '), each.size()));
  }
  return line;
}

double Outcome::printed(const std::string& key) const { return number_after(out, key); }

long Outcome::error_lines() const { return std::count(err.begin(), err.end(), '\n'); }

Outcome run(const std::string& command) {
  const Scratch scratch;
  const std::string script = "cd '" + scratch.folder() + "' && export FFTLIFT_REPORT=.report " +
                             "LD_LIBRARY_PATH='" + library_folder() +
                             "'${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} && { " + command +
                             "\n} >.out 2>.err";
  const int status = std::system(script.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          read_file(scratch.path(".out")), read_file(scratch.path(".err")),
          read_file(scratch.path(".report"))};
}

std::string preloaded(const std::string& command) { return "LD_PRELOAD=libfftlift.so " + command; }

}  // namespace fftlift::test
