#include "base/text_file.hpp"

namespace fftlift {

bool LineReader::read(std::string& line) {
  line.clear();
  int next = EOF;
  while (file_ && (next = getc_unlocked(file_.get())) != EOF && next != '\n')
    line += static_cast<char>(next);
  return next != EOF || !line.empty();
}

std::string line_after(const std::string& path, const std::string& key) {
  LineReader file(path);
  for (std::string line; file.read(line);) {
    if (line.rfind(key, 0) == 0) return line.substr(key.size());
  }
  return {};
}

std::string text_of_file(const std::string& path) {
  std::string text;
  LineReader file(path);
  for (std::string line; file.read(line);) text.append(line).push_back('\n');
  return text;
}

bool write_file(const std::string& path, const std::string& text) {
  std::FILE* const file = std::fopen(path.c_str(), "we");
  if (file == nullptr) return false;
  const bool whole = std::fwrite(text.data(), 1, text.size(), file) == text.size();
  return std::fclose(file) == 0 && whole;
}

}  // namespace fftlift
