#include "cli/run.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/settings.hpp"
#include "cli/doctor/findings.hpp"
#include "cli/installation.hpp"

namespace fftlift::cli {
namespace {

constexpr const char* run_usage = R"(usage: fftlift run [options] [--] program [argument ...]

Runs an unchanged program with its calls to FFTW and to MKL's DFTI served by fftlift. The program
takes this command's place, so signals and the exit status are its own.
With MPI: mpirun -n 4 fftlift run -- program

  --report         print a table of the program's FFTs on stderr at exit
  --json FILE      write that report as JSON instead; %p is the process id and %r the rank
  --verify         check every GPU result against FFTW
  --route MODE     auto, cpu, gpu or repeatable
  --memory SIZE    a cap on device memory and on pinned memory, such as 2G
  --threads N      the most threads that copy an array
  --device N       the GPU to use
  --no-pin         never pin the program's own arrays
  --no-dfti        leave DFTI calls to MKL
  --mpi            serve FFTW-MPI even if the program is not seen to use it, as a script is not
  --fftw PATH      where the real FFTW is
)";

struct Option {
  const char* variable;
  const char* value;  // Null if the user gives one.
};

using Variables = std::map<std::string, std::string>;

bool chooses_library(const std::string& option, std::set<std::string>& libraries) {
  if (option == "--no-dfti") libraries.erase(dfti_library_name);
  if (option == "--mpi") libraries.insert(mpi_library_name);
  return option == "--no-dfti" || option == "--mpi";
}

// Returns where the program's name is.
std::size_t parse(const std::vector<std::string>& arguments, Variables& variables,
                  std::set<std::string>& libraries) {
  const std::map<std::string, Option> options{
      {"--report", {"FFTLIFT_REPORT", "1"}},     {"--json", {"FFTLIFT_REPORT", nullptr}},
      {"--verify", {"FFTLIFT_VERIFY", "1"}},     {"--route", {"FFTLIFT_ROUTE", nullptr}},
      {"--memory", {"FFTLIFT_MEMORY", nullptr}}, {"--threads", {"FFTLIFT_THREADS", nullptr}},
      {"--device", {"FFTLIFT_DEVICE", nullptr}}, {"--no-pin", {"FFTLIFT_PIN", "0"}},
      {"--fftw", {"FFTLIFT_FFTW", nullptr}}};
  std::size_t at = 0;
  for (; at < arguments.size() && arguments[at].rfind('-', 0) == 0; ++at) {
    if (arguments[at] == "--") return at + 1;
    if (chooses_library(arguments[at], libraries)) continue;
    const std::string word = arguments[at].substr(0, arguments[at].find('='));
    const bool joined = word != arguments[at];
    const auto option = options.find(word);
    if (option == options.end() || (joined && option->second.value != nullptr)) {
      throw Error("unknown option '" + arguments[at] + "'; see fftlift run --help");
    }
    std::string& value = variables[option->second.variable];
    if (option->second.value != nullptr) {
      value = option->second.value;
      continue;
    }
    value = joined ? arguments[at].substr(word.size() + 1)
                   : (++at < arguments.size() ? arguments[at] : "");
    if (value.empty() || value == "--") throw Error(word + " lacks a value");
    // The program may change its folder before it reads them.
    if (word == "--json" || word == "--fftw") value = std::filesystem::absolute(value);
  }
  return at;
}

// The library would only warn, in the middle of a long run.
void check(const Variables& variables) {
  std::vector<std::string> complaints;
  const Settings settings = parse_settings(
      [&](const char* name) {
        return variables.count(name) != 0 ? variables.at(name).c_str() : nullptr;
      },
      complaints);
  if (!complaints.empty()) throw Error(complaints.front());
  const std::string folder = folder_of(settings.report_file);
  if (!settings.report_file.empty() && access(folder.c_str(), W_OK) != 0) {
    throw Error("cannot write the report in " + folder + ": " + std::strerror(errno));
  }
}

void extend(const char* variable, const std::string& entry, bool in_front) {
  const char* const old = std::getenv(variable);
  std::string value = entry;
  if (old != nullptr && *old != '\0') value = in_front ? entry + ":" + old : old + (":" + entry);
  setenv(variable, value.c_str(), 1);
}

// LD_PRELOAD cannot hold a path with a blank, but the search path can. What is preloaded already
// stays first, as a sanitizer must.
void preload(const std::set<std::string>& libraries) {
  const std::string folder = library_folder();
  if (folder.find(':') != std::string::npos)
    throw Error("the loader cannot preload from " + folder + ", which has a colon");
  const bool has_blank = folder.find(' ') != std::string::npos;
  if (has_blank) extend("LD_LIBRARY_PATH", folder, true);
  const std::string prefix = has_blank ? "" : folder + "/";
  for (const std::string& library : libraries) {
    if (!std::filesystem::exists(std::filesystem::path(folder) / library))
      throw Error("this fftlift was built without " + library);
    extend("LD_PRELOAD", prefix + library, false);
  }
}

}  // namespace

int run_program(const std::vector<std::string>& arguments) {
  if (!arguments.empty() && (arguments[0] == "--help" || arguments[0] == "-h")) {
    return std::fputs(run_usage, stdout) < 0 ? 1 : 0;
  }
  Variables variables;
  std::set<std::string> libraries{library_name, dfti_library_name};
  const std::size_t first = parse(arguments, variables, libraries);
  if (first == arguments.size()) throw Error("no program is named; see fftlift run --help");
  check(variables);
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  if (suits_mpi_library(arguments[first])) libraries.insert(mpi_library_name);
  preload(libraries);

  std::vector<char*> words;
  for (std::size_t at = first; at < arguments.size(); ++at)
    words.push_back(const_cast<char*>(arguments[at].c_str()));
  words.push_back(nullptr);
  execvp(words[0], words.data());
  const int cause = errno;
  std::fprintf(stderr, "fftlift: error: cannot run %s: %s\n", words[0], std::strerror(cause));
  return cause == ENOENT ? 127 : 126;
}

}  // namespace fftlift::cli
