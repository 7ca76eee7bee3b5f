#pragma once

#include <gtest/gtest.h>

#include <iterator>
#include <set>
#include <sstream>
#include <string>

#include "support/backend.hpp"
#include "support/subprocess.hpp"

namespace fftlift::test {

inline std::string program(const std::string& relative) { return "'" + build_path(relative) + "'"; }

inline bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

inline std::set<std::string> words(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

// Returns the names without their versions.
inline std::set<std::string> exports_of(const std::string& library) {
  return words(
      run("nm -D --defined-only " + program("lib/" + library) + " | cut -d' ' -f3 | cut -d@ -f1")
          .out);
}

inline std::string mpirun(int ranks) {
  return "mpirun --allow-run-as-root --oversubscribe --timeout 200 -n " + std::to_string(ranks) +
         " ";
}

// The program succeeded, and its report shows that this backend made that many of its calls.
inline testing::AssertionResult served(const Outcome& outcome, double calls) {
  if (outcome.status == 0 && outcome.reported(has_device() ? "gpu_calls" : "cpu_calls") == calls) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "status " << outcome.status << "\n"
                                     << outcome.err << outcome.report;
}

// The program ended with this status after one line on stderr, which has `text` in it.
inline testing::AssertionResult said_once(const Outcome& outcome, int status,
                                          const std::string& text) {
  if (outcome.status == status && outcome.error_lines() == 1 && has(outcome.err, text)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "status " << outcome.status << "\n" << outcome.err;
}

}  // namespace fftlift::test
