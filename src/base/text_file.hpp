// Through C's streams: C++'s would bring their locales into each process, at a cost to its start.
#pragma once

#include <cstdio>
#include <memory>
#include <string>

namespace fftlift {

// A file that cannot be read has no lines. Reading is no cancellation point.
class LineReader {
 public:
  explicit LineReader(const std::string& path)
      : file_(std::fopen(path.c_str(), "rec"), std::fclose) {}

  // Returns false after the last.
  bool read(std::string& line);

 private:
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

// The rest of the first line that starts with `key`, if any.
std::string line_after(const std::string& path, const std::string& key = "");

// Each line ends with a line feed.
std::string text_of_file(const std::string& path);

// Returns false, with the cause in errno.
bool write_file(const std::string& path, const std::string& text);

}  // namespace fftlift
