#include <cstdio>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/doctor/findings.hpp"

namespace fftlift::cli {
namespace {

constexpr const char* doctor_usage = R"(usage: fftlift doctor [program]

Checks FFTW, the GPU and pinning on this machine, and runs a self-test. For a program, it also says
whether fftlift can reach its FFTs, and how. It reads the program's files and does not run it.

The exit status is 1 if something needs your attention. Having no GPU does not count.
)";

}  // namespace

int run_doctor(int argc, char** argv) {
  const auto arguments = parse_options({"doctor", doctor_usage, {}}, argc, argv);
  if (arguments.size() > 1) throw Error("the doctor takes one program; see fftlift doctor --help");
  const Findings program = arguments.empty() ? Findings() : examine_program(arguments[0]);
  Findings all = examine_machine(!program.has_own_library);
  if (!program.lines.empty()) all.add("", "");
  all.lines.insert(all.lines.end(), program.lines.begin(), program.lines.end());
  std::fputs(align_columns(all.lines, "ll").c_str(), stdout);
  return all.healthy && program.healthy ? 0 : 1;
}

}  // namespace fftlift::cli
