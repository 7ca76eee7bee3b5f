// Where a report goes.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/error.hpp"
#include "base/file_descriptor.hpp"
#include "base/text_file.hpp"
#include "report/report.hpp"

namespace fftlift {
namespace {

// Returns a field of a report's top level, as it is written there.
std::string field_of(const std::string& json, const std::string& key) {
  const std::string lead = ", \"" + key + "\": ";
  const std::size_t at = json.find(lead);
  if (at == std::string::npos) return {};
  return json.substr(at + lead.size(), json.find(", \"", at + 1) - at - lead.size());
}

// Only a new run of the same program replaces a report. A shell gives each command that is typed a
// process group, which all that a script starts shares.
bool keep_earlier_report(const std::string& name, const std::string& json) {
  std::string earlier;
  LineReader file(name);
  for (std::string line; file.read(line);) earlier += line + "\n";
  const auto same = [&](const char* key) { return field_of(earlier, key) == field_of(json, key); };
  const std::string process = field_of(earlier, "process");
  if (process.empty() || process.find_first_not_of("0123456789") != std::string::npos) return true;
  if (same("process") && same("process_group") && field_of(earlier, "complete") == "false")
    return true;
  return (same("program") && !same("process_group")) || write_file(name + "." + process, earlier);
}

// The file is never empty or cut short, whenever the process is killed.
bool replace_contents(const FileDescriptor& file, const std::string& json) {
  struct stat status {};
  if (fstat(file.number(), &status) != 0) return false;
  std::string padded = json;
  padded.resize(std::max(json.size(), static_cast<std::size_t>(status.st_size)), ' ');
  for (std::size_t done = 0; done < padded.size();) {
    const ssize_t bytes = write(file.number(), padded.data() + done, padded.size() - done);
    if (bytes < 0) return false;
    done += static_cast<std::size_t>(bytes);
  }
  return ftruncate(file.number(), static_cast<off_t>(json.size())) == 0;
}

bool write_json(const std::string& name, const std::string& json, bool is_complete) {
  struct stat status {};
  if (name.rfind("/dev/std", 0) == 0 ||
      (stat(name.c_str(), &status) == 0 && !S_ISREG(status.st_mode)))
    return !is_complete || write_file(name, json);
  const FileDescriptor file(open(name.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (file.number() < 0) return false;
  flock(file.number(), LOCK_EX);
  if (!keep_earlier_report(name, json))
    warn("cannot keep the earlier report in " + name + ": " + std::strerror(errno));
  // Another process may have put aside what this one had written so far.
  const std::string put_aside = name + "." + std::to_string(getpid());
  if (field_of(line_after(put_aside), "complete") == "false") unlink(put_aside.c_str());
  const bool is_written = replace_contents(file, json);
  flock(file.number(),
        LOCK_UN);  // A child that another thread has just forked would keep the lock.
  return is_written;
}

}  // namespace

std::string report_file_name(std::string pattern, long process_id, const Settings& settings,
                             bool forked) {
  const auto lacks = [&](const char* part) { return pattern.find(part) == std::string::npos; };
  if (pattern.rfind("/dev/std", 0) == 0 || pattern == "/dev/null") return pattern;
  if (lacks("%p") && (forked || (settings.local_ranks > 1 && lacks("%r")))) pattern += ".%p";
  // Machines share file systems, but not process ids.
  if (lacks("%r") && settings.ranks > settings.local_ranks) pattern += ".%r";
  for (const auto& [mark, number] : {std::pair{"%p", process_id}, {"%r", settings.rank}}) {
    for (auto at = pattern.find(mark); at != std::string::npos; at = pattern.find(mark, at)) {
      pattern.replace(at, 2, std::to_string(number));
    }
  }
  return pattern;
}

void write_report(const Summary& summary, const Settings& settings, bool forked,
                  const std::string& folder) {
  if (forked && summary.rows.empty()) return;
  if (settings.report_table && summary.is_complete)
    std::fputs(report_table(summary).c_str(), settings.table_on_stdout ? stdout : stderr);
  if (settings.report_file.empty()) return;
  std::string name = report_file_name(settings.report_file, getpid(), settings, forked);
  if (name[0] != '/') name.insert(0, folder);
  if (!write_json(name, report_json(summary), summary.is_complete) && summary.is_complete) {
    warn("cannot write the report to " + name + " (FFTLIFT_REPORT): " + std::strerror(errno));
  }
}

}  // namespace fftlift
