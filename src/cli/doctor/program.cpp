#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/doctor/elf_file.hpp"
#include "cli/doctor/findings.hpp"
#include "cli/installation.hpp"

namespace fftlift::cli {
namespace {

using Prefixes = std::initializer_list<const char*>;

bool starts_with_any(const std::string& text, Prefixes prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](const char* prefix) { return text.rfind(prefix, 0) == 0; });
}

bool any_starts_with(const std::vector<std::string>& names, Prefixes prefixes) {
  return std::any_of(names.begin(), names.end(),
                     [&](const auto& name) { return starts_with_any(name, prefixes); });
}

std::string file_name(const ElfFile& file) { return std::filesystem::path(file.path).filename(); }

// An interface that fftlift has, known by its planners.
struct Interface {
  const char* name;
  const char* flag;
  bool (*is_planner)(const std::string& symbol);
};

constexpr Interface fftw_interface{
    "FFTW", "-lfftlift", [](const std::string& symbol) {
      return starts_with_any(symbol, {"fftw_plan_", "fftwf_plan_", "dfftw_plan_", "sfftw_plan_"});
    }};
constexpr Interface dfti_interface{"DFTI", "-lfftlift_dfti", [](const std::string& symbol) {
                                     return symbol == "DftiCommitDescriptor" ||
                                            starts_with_any(symbol, {"dfti_commit_descriptor"});
                                   }};
constexpr Interface mpi_interface{
    "FFTW-MPI", "-lfftlift_mpi", [](const std::string& symbol) {
      return starts_with_any(symbol, {"fftw_mpi_plan_", "fftwf_mpi_plan_"});
    }};
constexpr std::array interfaces{&fftw_interface, &dfti_interface, &mpi_interface};

std::string quoted(const std::string& word) {
  const auto plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string("/._+-").find(c) != std::string::npos;
  };
  if (std::all_of(word.begin(), word.end(), plain)) return word;
  return "'" + join(split(word, '\''), "'\\''") + "'";
}

std::string located(const std::string& name) {
  const char* const search = std::getenv("PATH");
  if (name.find('/') == std::string::npos && search != nullptr) {
    for (const std::string& folder : split(search, ':')) {
      std::string path = std::filesystem::path(folder) / name;
      if (access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path)) return path;
    }
  }
  if (!std::filesystem::exists(name)) throw Error("there is no program '" + name + "'");
  return name.find('/') == std::string::npos ? "./" + name : name;
}

bool is_script(const std::string& path) {
  if (!std::filesystem::is_regular_file(path)) return false;
  std::ifstream file(path);
  return file.get() == '#' && file.get() == '!';
}

class Examination {
 public:
  explicit Examination(const std::string& path) : map_(path) {
    for (const ElfFile& file : map_.files) {
      const bool is_fftw =
          starts_with_any(file_name(file), {"libfftw3", "libfftlift", "libmkl_", "libcufft"});
      if (is_fftw && &file != &map_.files.front()) continue;
      if (file.has_fftw_inside) with_fftw_inside_.push_back(file_name(file));
      imports_.insert(imports_.end(), file.imports.begin(), file.imports.end());
      for (const Interface* const interface : interfaces) {
        if (std::any_of(file.imports.begin(), file.imports.end(), interface->is_planner))
          callers_[interface].push_back(file_name(file));
      }
    }
  }

  void report(Findings& findings) const {
    if (!map_.is_complete) {
      findings.add("libraries",
                   "not examined, since the loader cannot list them without running the program's "
                   "code, or at all");
    }
    for (const std::string& name : map_.missing) {
      findings.fail("missing", name + ", which the loader would not find either");
    }
    if (!with_fftw_inside_.empty()) {
      findings.fail("static FFTW", "inside " + join(with_fftw_inside_, ", ") +
                                       ", where preloading cannot reach it");
      findings.add("relink with", link_line() + (is_static() ? ", and without -static" : ""));
    }
    for (const Interface* const interface : interfaces) {
      if (callers_.count(interface) != 0) report_dynamic(*interface, findings);
    }
    const bool has_others = report_others(findings);
    if (!with_fftw_inside_.empty() || !callers_.empty()) return;
    if (uses({"fftlift_"})) return findings.add("verdict", "it uses fftlift's own interface");
    findings.fail(
        "verdict",
        "no call to FFTW 3 in double or single precision, or to a shared MKL's DFTI, was found");
    if (!has_others && !is_static())
      findings.add("", "If it loads one as it runs, this shows it: " + run_line());
  }

  // Two MPI libraries in one process would crash it.
  bool suits_mpi_library() const {
    const std::string ours = library_folder() + "/" + mpi_library_name;
    if (callers_.count(&mpi_interface) == 0 || !std::filesystem::exists(ours)) return false;
    const std::vector<std::string> needed = ElfFile(ours).needed;
    return std::all_of(needed.begin(), needed.end(), [&](const std::string& library) {
      return !starts_with_any(library, {"libmpi"}) || needs({library.c_str()});
    });
  }

 private:
  const ElfFile& program() const { return map_.files.front(); }
  bool is_static() const { return program().loader.empty() && program().needed.empty(); }
  bool uses(Prefixes prefixes) const { return any_starts_with(imports_, prefixes); }
  bool needs(Prefixes prefixes) const {
    return any_starts_with(program().needed, prefixes) || any_starts_with(map_.missing, prefixes) ||
           std::any_of(map_.files.begin(), map_.files.end(), [&](const ElfFile& file) {
             return starts_with_any(file_name(file), prefixes);
           });
  }

  // The files that the loader would take the program's planners from.
  std::set<std::string> providers(const Interface& interface) const {
    std::set<std::string> names;
    for (const std::string& planner : imports_) {
      const auto first =
          std::find_if(map_.files.begin(), map_.files.end(), [&](const ElfFile& file) {
            return std::count(file.exports.begin(), file.exports.end(), planner) > 0;
          });
      if (interface.is_planner(planner) && first != map_.files.end())
        names.insert(file_name(*first));
    }
    return names;
  }

  std::string run_line() const {
    return "fftlift run --report -- " +
           (program().loader.empty() ? "PROGRAM" : quoted(program().path));
  }

  std::string link_line() const {
    const std::string folder = quoted(library_folder());
    std::string line = "-L" + folder + " -Wl,-rpath," + folder;
    if (callers_.count(&dfti_interface) != 0) line += " -lfftlift_dfti";
    if (suits_mpi_library()) line += " -lfftlift_mpi";
    line += " -lfftlift";
    if (!suits_mpi_library() && needs({"libfftw3_mpi"})) line += " -lfftw3_mpi -lfftw3";
    if (!suits_mpi_library() && needs({"libfftw3f_mpi"})) line += " -lfftw3f_mpi -lfftw3f";
    if (needs({"libfftw3l."})) line += " -lfftw3l";
    if (needs({"libfftw3q."})) line += " -lfftw3q";
    return line +
           (needs({"libmkl_"}) ? " ahead of MKL's libraries" : " in place of its -lfftw3 flags");
  }

  void report_dynamic(const Interface& interface, Findings& findings) const {
    const std::set<std::string> found = providers(interface);
    const std::vector<std::string> names(found.begin(), found.end());
    findings.add(std::string(interface.name) + " calls",
                 "from " + join(callers_.at(&interface), ", ") +
                     (names.empty() ? "" : " to " + join(names, ", ")));
    const auto is_ours = [](const std::string& name) {
      return starts_with_any(name, {"libfftlift"});
    };
    if (!names.empty() && std::all_of(names.begin(), names.end(), is_ours)) {
      return findings.add("verdict",
                          "it is linked to fftlift already; FFTLIFT_REPORT=1 shows its calls");
    }
    if (needs({"libfftlift"}) && !names.empty()) {
      findings.fail("link order",
                    std::string("fftlift is linked, but does not get the calls; put ") +
                        interface.flag + " first");
    }
    if (any_starts_with(names, {"libmkl_"})) {
      findings.add("MKL",
                   "serves these calls now. With fftlift, the real FFTW does the CPU's share, and "
                   "may be slower");
    }
    if (&interface == &dfti_interface && needs({"libmkl_gf_ilp64", "libmkl_intel_ilp64"})) {
      return findings.fail("verdict",
                           "it uses MKL's 8-byte integers, which fftlift's DFTI does not take from "
                           "Fortran; run it with --no-dfti");
    }
    if (&interface == &mpi_interface && !suits_mpi_library()) {
      return findings.fail("verdict",
                           "this fftlift was not built with its MPI, so these plans stay on FFTW");
    }
    struct stat status {};
    if (stat(program().path.c_str(), &status) == 0 && (status.st_mode & (S_ISUID | S_ISGID)) != 0) {
      findings.fail("verdict", "it changes its user or group, so the loader ignores preloading");
    } else {
      findings.add("verdict", "fftlift can reach it as it is: " + run_line());
    }
    findings.add("or relink with", link_line());
  }

  // FFTs that stay where they are.
  bool report_others(Findings& findings) const {
    const std::size_t before = findings.lines.size();
    const auto out_of_reach = [&](bool found, const std::string& what) {
      if (found) findings.add("out of reach", what);
    };
    out_of_reach(uses({"DftiCommitDescriptorDM", "dfticommitdescriptordm"}),
                 "calls to MKL's cluster FFT");
    out_of_reach(uses({"fftwl_plan", "fftwq_plan", "lfftw_plan"}),
                 "FFTW in long double or quad precision");
    out_of_reach(uses({"fftw_create_plan", "fftwnd_", "rfftw", "fftw_f77_"}), "calls to FFTW 2");
    out_of_reach(uses({"cufft"}), "calls to cuFFT, which are on a GPU already");
    return findings.lines.size() > before;
  }

  const LinkMap map_;
  std::vector<std::string> imports_;  // Of all files but the FFT libraries themselves.
  std::map<const Interface*, std::vector<std::string>> callers_;
  std::vector<std::string> with_fftw_inside_;
};

}  // namespace

bool suits_mpi_library(const std::string& name) {
  try {
    return Examination(located(name)).suits_mpi_library();
  } catch (const Error&) {
    return false;
  }
}

Findings examine_program(const std::string& name) {
  Findings findings;
  const std::string path = located(name);
  findings.add("program", path);
  if (is_script(path)) {
    findings.add("verdict",
                 "it is a script. Name the program or module that does the work, or try: "
                 "fftlift run --report -- " +
                     quoted(path));
  } else {
    Examination(path).report(findings);
  }
  return findings;
}

}  // namespace fftlift::cli
