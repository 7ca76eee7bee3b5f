// `fftlift report`. It is a program of its own, which the last rank of a machine starts too.
#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "base/end_of_rank.hpp"
#include "base/error.hpp"
#include "base/file_descriptor.hpp"
#include "base/text_file.hpp"
#include "cli/command.hpp"
#include "cli/report/reading.hpp"
#include "report/report.hpp"

namespace fftlift::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* report_usage = R"(usage: fftlift report FILE ...

Sums up JSON reports in one table with one verdict, such as those of a job's ranks:
  mpirun -n 16 fftlift run --json rank-%r.json -- ./solver
  fftlift report rank-*.json
)";

// A rank that was killed as it made its file must not cost the others their report.
void end_rank(const fs::path& mark) {
  const fs::path folder = mark.parent_path();
  if (mark.extension() != ".running" || folder.filename().string().rfind("fftlift-job-", 0) != 0)
    throw Error(mark.string() + " is not the mark of a rank");
  const FileDescriptor turn(open(folder.c_str(), O_DIRECTORY | O_CLOEXEC));
  flock(turn.number(), LOCK_EX);
  if (unlink(mark.c_str()) != 0) return;
  const std::vector<fs::path> files(fs::directory_iterator(folder), {});
  if (std::any_of(files.begin(), files.end(),
                  [&](const fs::path& file) { return file.extension() == mark.extension(); }))
    return;
  std::vector<Summary> ranks;
  for (const fs::path& file : files) {
    if (file.filename() == end_of_rank::no_call_file) continue;
    try {
      ranks.push_back(read_reports(file).front());
    } catch (const Error& error) {
      warn(error.what());
    }
  }
  const std::string no_call = line_after(folder / end_of_rank::no_call_file);
  fs::remove_all(folder);
  if (!ranks.empty()) std::fputs(report_table(sum_of(ranks)).c_str(), stderr);
  if (ranks.empty() && !no_call.empty()) std::fprintf(stderr, "%s\n", no_call.c_str());
}

int sum_up(int argc, char** argv) {
  std::string mark;
  const Option private_option{end_of_rank::option, true,
                              [&](const std::string& path) { mark = path; }};
  const auto files = parse_options({"report", report_usage, {private_option}}, argc, argv);
  if (!mark.empty()) return end_rank(mark), 0;
  if (files.empty()) throw Error("no file is named; see fftlift report --help");
  std::vector<Summary> processes;
  for (const std::string& file : files) {
    for (Summary& process : read_reports(file)) processes.push_back(std::move(process));
  }
  return std::fputs(report_table(sum_of(processes)).c_str(), stdout) < 0 ? 1 : 0;
}

}  // namespace
}  // namespace fftlift::cli

int main(int argc, char** argv) {
  try {
    return fftlift::cli::sum_up(argc, argv);
  } catch (const std::exception& error) {
    fftlift::stop(error.what());
  }
}
