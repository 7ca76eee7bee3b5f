#pragma once

#include <string>

namespace fftlift::test {

// A folder that goes away with its contents.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  const std::string& folder() const { return folder_; }
  std::string path(const std::string& name) const { return folder_ + "/" + name; }

 private:
  std::string folder_;
};

// Returns an empty text if there is no such file.
std::string read_file(const std::string& path);
void write_file(const std::string& path, const std::string& contents);

struct Outcome {
  int status = 0;  // It is 128 plus the signal, if one ended the program.
  std::string out;
  std::string err;
  std::string report;  // The JSON, unless the command set FFTLIFT_REPORT itself.

  // The first number after `key` in the report, or in the output. NaN if there is none.
  double reported(const std::string& key) const;
  double printed(const std::string& key) const;
  // The report on one line, with one blank after each comma and colon.
  std::string report_line() const;
  long error_lines() const;
};

// Runs a shell command in which programs find this backend's libfftlift.so.
Outcome run(const std::string& command);

// Prefixes a command so that it runs with libfftlift.so preloaded.
std::string preloaded(const std::string& command);

}  // namespace fftlift::test
