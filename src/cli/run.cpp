#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/no_call.hpp"
#include "base/settings.hpp"
#include "cli/command.hpp"
#include "cli/doctor/findings.hpp"
#include "cli/installation.hpp"

namespace fftlift::cli {
namespace {

constexpr const char* run_usage = R"(usage: fftlift run [options] [--] program [argument ...]

Runs an unchanged program with its calls to FFTW and to MKL's DFTI served by fftlift. The program
takes this command's place, so signals and the exit status are its own.
With MPI: mpirun -n 4 fftlift run -- program

  --report         print a table of the program's FFTs on stderr at exit, one for each machine
  --json FILE      write that report as JSON instead; %p is the process id and %r the rank
  --verify         check the results of the GPU and our CPU kernels against the own library
  --route MODE     auto, cpu, gpu or repeatable
  --memory SIZE    a cap on device memory and on pinned memory, such as 2G
  --threads N      the most threads that compute or copy, whether or not the cores are idle
  --device N       the GPU to use
  --no-pin         never pin the program's own arrays
  --no-dfti        leave DFTI calls to MKL
  --no-mpi         leave FFTW-MPI's plans to it
  --mpi            serve them, as by default, and fail if fftlift was built without MPI
  --fftw2 PRECISION  double or single, if a script or a library hides the calls to FFTW 2
  --fftw PATH      where FFTW or MKL is, for a program that has neither
)";

using Variables = std::map<std::string, std::string>;

Command run_command(Variables& variables, std::set<std::string>& libraries) {
  const auto sets = [&](const char* name, const char* variable, const char* fixed = nullptr) {
    return Option{name, fixed == nullptr, [&variables, variable, fixed](const std::string& value) {
                    variables[variable] = fixed != nullptr ? fixed : value;
                  }};
  };
  // The program may change its folder before it reads a path.
  const auto sets_path = [&](const char* name, const char* variable) {
    return Option{name, true, [&variables, variable](const std::string& path) {
                    variables[variable] = std::filesystem::absolute(path);
                  }};
  };
  return {"run",
          run_usage,
          {sets("report", "FFTLIFT_REPORT", "1"),
           sets_path("json", "FFTLIFT_REPORT"),
           sets("verify", "FFTLIFT_VERIFY", "1"),
           sets("route", "FFTLIFT_ROUTE"),
           sets("memory", "FFTLIFT_MEMORY"),
           sets("threads", "FFTLIFT_THREADS"),
           sets("device", "FFTLIFT_DEVICE"),
           sets("no-pin", "FFTLIFT_PIN", "0"),
           sets_path("fftw", "FFTLIFT_FFTW"),
           {"fftw2", true,
            [&](const std::string& precision) {
              if (precision != "double" && precision != "single")
                throw Error("--fftw2 takes double or single, not '" + precision + "'");
              libraries.insert(precision == "double" ? fftw2_library_name : sfftw2_library_name);
            }},
           {"no-dfti", false, [&](const std::string&) { libraries.erase(dfti_library_name); }},
           {"no-mpi", false, [&](const std::string&) { libraries.erase(mpi_library_name); }},
           {"mpi", false, [&](const std::string&) { libraries.insert(mpi_library_name); }}},
          true};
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
// stays first.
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
  // The address sanitizer wants to be first, lest another library take its names. Ours have none.
  extend("ASAN_OPTIONS", "verify_asan_link_order=0", true);
}

}  // namespace

int run_program(int argc, char** argv) {
  Variables variables;
  std::set<std::string> libraries{library_name, dfti_library_name};
  if (std::filesystem::exists(library_folder() + "/" + mpi_library_name))
    libraries.insert(mpi_library_name);
  const auto words = parse_options(run_command(variables, libraries), argc, argv);
  if (words.empty()) throw Error("no program is named; see fftlift run --help");
  check(variables);
  if (const char* const library = fftw2_library_for(words[0])) libraries.insert(library);
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  std::vector<std::string> left_to_the_library;
  const Settings settings = parse_settings(getenv, left_to_the_library);
  const bool asks_for_report = variables.count("FFTLIFT_REPORT") != 0;
  const bool is_summed = (asks_for_report || variables.count("FFTLIFT_VERIFY") != 0) &&
                         settings.report_table && !settings.table_on_stdout &&
                         report_for_the_node(settings, words[0]);
  if (asks_for_report && !is_summed) say_if_no_call_arrives(words[0]);
  preload(libraries);

  char** const program = argv + argc - words.size();
  execvp(program[0], program);
  const int cause = errno;
  no_call::cancel();
  std::fprintf(stderr, "fftlift: error: cannot run %s: %s\n", program[0], std::strerror(cause));
  return cause == ENOENT ? 127 : 126;
}

}  // namespace fftlift::cli
