// Where a report goes.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <string_view>

#include "base/error.hpp"
#include "base/file_descriptor.hpp"
#include "base/text_file.hpp"
#include "report/report.hpp"

namespace fftlift {
namespace {

// An extended attribute of the file says who wrote it, so that the next writer need not parse it.
constexpr const char* writer_attribute = "user.fftlift.writer";

std::uint32_t checksum(std::string_view text) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(text));
}

struct Writer {
  pid_t process = getpid();
  pid_t group = getpgrp();
  std::uint32_t program = checksum(program_invocation_name);
};

// Only a new run of the same program replaces a report. A shell gives each command that is typed a
// process group, which all that a script starts shares. A file whose writer is unknown, as on a
// file system without attributes, is kept under its checksum.
bool keep_earlier_report(const std::string& name, const std::string& text) {
  const Writer self;
  Writer earlier;
  if (getxattr(name.c_str(), writer_attribute, &earlier, sizeof earlier) != sizeof earlier)
    return write_file(name + "." + std::to_string(checksum(text)), text);
  return (earlier.program == self.program && earlier.group != self.group) ||
         write_file(name + "." + std::to_string(earlier.process), text);
}

// Makes the file this process's, unless it still holds what the process wrote last.
void take_over(const FileDescriptor& file, const std::string& name, std::uint32_t last_written) {
  const std::string earlier = text_of_file(name);
  if (checksum(earlier) == last_written) return;
  if (!earlier.empty() && !keep_earlier_report(name, earlier))
    warn("cannot keep the earlier report in " + name + ": " + std::strerror(errno));
  const Writer self;
  fsetxattr(file.number(), writer_attribute, &self, sizeof self, 0);
  // Another process may have put aside what this one had written so far.
  for (const auto number : {static_cast<std::uint32_t>(self.process), last_written}) {
    const std::string put_aside = name + "." + std::to_string(number);
    if (checksum(text_of_file(put_aside)) == last_written) unlink(put_aside.c_str());
  }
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
  static std::atomic<std::uint32_t> last_written{0};
  take_over(file, name, last_written.exchange(checksum(json)));
  const bool is_written = replace_contents(file, json);
  // A child that another thread has just forked would keep the lock.
  flock(file.number(), LOCK_UN);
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
