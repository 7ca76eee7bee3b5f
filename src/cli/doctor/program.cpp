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
#include "frontends/mpi/kind.hpp"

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
      return starts_with_any(symbol, {"fftw_plan_", "fftwf_plan_", "dfftw_plan_", "sfftw_plan_"}) &&
             symbol.find("with_nthreads") == std::string::npos;
    }};
constexpr Interface dfti_interface{"DFTI", "-lfftlift_dfti", [](const std::string& symbol) {
                                     return symbol == "DftiCommitDescriptor" ||
                                            starts_with_any(symbol, {"dfti_commit_descriptor"});
                                   }};
constexpr Interface mpi_interface{
    "FFTW-MPI", "-lfftlift_mpi", [](const std::string& symbol) {
      return starts_with_any(symbol, {"fftw_mpi_plan_", "fftwf_mpi_plan_"});
    }};
constexpr Interface fftw2_interface{"FFTW 2", "-lfftlift_fftw2", [](const std::string& symbol) {
                                      return symbol.find("_f77_create_plan") != std::string::npos &&
                                             symbol.find("mpi") == std::string::npos;
                                    }};
constexpr std::array interfaces{&fftw_interface, &dfti_interface, &mpi_interface, &fftw2_interface};
const Prefixes single_fftw2{"libsfftw.", "libsrfftw.", "libfftlift_sfftw2"};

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

bool changes_user(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && (status.st_mode & (S_ISUID | S_ISGID)) != 0;
}

bool is_script(const std::string& path) {
  if (!std::filesystem::is_regular_file(path)) return false;
  std::ifstream file(path);
  return file.get() == '#' && file.get() == '!';
}

bool has_planner(const std::vector<std::string>& names, const Interface& interface) {
  return std::any_of(names.begin(), names.end(), interface.is_planner);
}

bool is_fft_library(const ElfFile& file) {
  return starts_with_any(file_name(file),
                         {"libfftw", "librfftw", "libsfftw", "libsrfftw", "libdfftw", "libdrfftw",
                          "libfftlift", "libmkl_", "libcufft"});
}

class Examination {
 public:
  explicit Examination(const std::string& path) : map_(path) {
    for (const ElfFile& file : map_.files) {
      if (is_fft_library(file) && &file != &program()) continue;
      // A library's calls to its own exports go through the loader too, unless it forbids that.
      const bool open = file.loader.empty() && has_planner(file.interposable, fftw_interface);
      if (file.has_fftw_inside && !open) with_fftw_inside_.push_back(file_name(file));
      std::vector<std::string> calls = file.imports;
      if (file.loader.empty())
        calls.insert(calls.end(), file.interposable.begin(), file.interposable.end());
      imports_.insert(imports_.end(), calls.begin(), calls.end());
      bool calls_any = false;
      for (const Interface* const interface : interfaces) {
        if (!has_planner(calls, *interface)) continue;
        callers_[interface].push_back(file_name(file));
        calls_any = true;
      }
      if (file.has_mkl_inside && !calls_any) with_mkl_inside_.push_back(&file);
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
    if (report_contact(findings)) return;
    if (!with_fftw_inside_.empty()) {
      findings.fail("static FFTW", "inside " + join(with_fftw_inside_, ", ") +
                                       ", where preloading cannot reach it");
      findings.add("relink with", link_line() + (is_static() ? ", and without -static" : ""));
    }
    const bool has_static_mkl = report_static_mkl(findings);
    for (const Interface* const interface : interfaces) {
      if (callers_.count(interface) != 0) report_dynamic(*interface, findings);
    }
    const bool has_others = report_others(findings);
    const bool has_static_fftw2 = has_planner(program().defined, fftw2_interface);
    if (has_static_fftw2) {
      findings.fail("static FFTW 2", "inside the program, where preloading cannot reach it");
      findings.add("relink with", folder_flags() +
                                      " -lfftlift_fftw2 ahead of FFTW 2's libraries, or "
                                      "-lfftlift_sfftw2 if they are in single precision");
    }
    if (!with_fftw_inside_.empty() || has_static_mkl || has_static_fftw2 || !callers_.empty())
      return;
    if (uses({"fftlift_"})) return findings.add("verdict", "it uses fftlift's own interface");
    findings.fail("verdict",
                  "no call to FFTW 3 in double or single precision, to FFTW 2's Fortran names, or "
                  "to a shared MKL's DFTI, was found");
    if (!has_others && !is_static())
      findings.add("", "If it loads one as it runs, this shows it: " + run_line());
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

  // Empty if the program's MPI is of the kind that fftlift was built for.
  std::string why_mpi_is_not_ours() const {
    if (!std::filesystem::exists(library_folder() + "/" + mpi_library_name))
      return "this fftlift was built without MPI";
    const auto found = std::find_if(map_.files.begin(), map_.files.end(), [](const ElfFile& file) {
      return std::count(file.exports.begin(), file.exports.end(), "PMPI_Init") != 0;
    });
    const std::vector<std::string> marks = mpi::marks_of_our_kind();
    const auto has = [&](const std::string& mark) { return found->has_text('\0' + mark); };
    if (found == map_.files.end() || std::any_of(marks.begin(), marks.end(), has)) return "";
    return "its MPI, " + found->path + ", is not the " + mpi::built_for() +
           " that fftlift was built for";
  }
  bool suits_mpi_library() const {
    return callers_.count(&mpi_interface) != 0 && why_mpi_is_not_ours().empty();
  }

  // Its ordinary runs gain little from FFTs, and much from the adapter, which serves its FFTs too.
  bool report_contact(Findings& findings) const {
    const auto found = std::find_if(map_.files.begin(), map_.files.end(),
                                    [](const ElfFile& file) { return file.has_contact_inside; });
    if (found == map_.files.end()) return false;
    if (any_starts_with(found->imports, {"fftlift_private_contact_case"})) {
      findings.add("CONTACT", "inside " + file_name(*found) + ", with fftlift's solver");
      findings.add("verdict",
                   "it is linked to fftlift already; FFTLIFT_REPORT=1 shows which cases it takes");
      return true;
    }
    findings.fail("CONTACT", "inside " + file_name(*found) + ", without fftlift's solver");
    const std::string packages = library_folder() + "/pkgconfig";
    if (!std::filesystem::exists(packages + "/fftlift-contact.pc")) {
      findings.add("first",
                   "build fftlift with -DFFTLIFT_CONTACT_MODULES=FOLDER, which names the module "
                   "files of this CONTACT");
    }
    findings.add("relink with", "$(pkg-config --libs " + quoted(packages + "/fftlift-contact.pc") +
                                    ") ahead of MKL's libraries");
    if (found->loader.empty())
      findings.add("or preload", quoted(library_folder() + "/libfftlift_contact_preload.so"));
    return true;
  }

  // Without symbols, there is no telling whether it is there for FFTs.
  bool report_static_mkl(Findings& findings) const {
    bool found = false;
    for (const ElfFile* const file : with_mkl_inside_) {
      const bool surely =
          has_planner(file->defined, dfti_interface) || has_planner(file->defined, fftw_interface);
      if (!surely && (!file->defined.empty() || !callers_.empty())) continue;
      found = true;
      findings.fail("static MKL", "inside " + file_name(*file) +
                                      ", where preloading cannot reach " +
                                      (surely ? "its FFTs" : "any FFTs that it may make"));
      findings.add("relink with", folder_flags() +
                                      " -lfftlift_dfti -lfftlift ahead of MKL's libraries" +
                                      (is_static() ? ", and without -static" : ""));
      findings.add("", "With MKL's ilp64 libraries, take -lfftlift_dfti_ilp64 for the first");
    }
    return found;
  }

  // The files that the loader would take the program's planners from.
  std::set<std::string> providers(const Interface& interface) const {
    std::set<std::string> names;
    for (const std::string& planner : imports_) {
      const auto first =
          std::find_if(map_.files.begin(), map_.files.end(), [&](const ElfFile& file) {
            return std::count(file.exports.begin(), file.exports.end(), planner) > 0;
          });
      if (interface.is_planner(planner) && first != map_.files.end()) names.insert(first->path);
    }
    return names;
  }

  std::string run_line() const {
    const bool is_hidden =
        callers_.count(&fftw2_interface) != 0 && !has_planner(program().imports, fftw2_interface);
    const std::string fftw2 = !is_hidden            ? ""
                              : needs(single_fftw2) ? "--fftw2 single "
                                                    : "--fftw2 double ";
    return "fftlift run --report " + fftw2 + "-- " +
           (program().loader.empty() ? "PROGRAM" : quoted(program().path));
  }

  static std::string folder_flags() {
    const std::string folder = quoted(library_folder());
    return "-L" + folder + " -Wl,-rpath," + folder;
  }

  std::string link_line() const {
    std::string line = folder_flags();
    if (callers_.count(&fftw2_interface) != 0) {
      line += needs(single_fftw2) ? " -lfftlift_sfftw2" : " -lfftlift_fftw2";
      if (callers_.size() == 1) return line + " ahead of FFTW 2's libraries";
    }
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
      return name.find("/libfftlift") != std::string::npos;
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
    if (&interface == &mpi_interface && !suits_mpi_library())
      return findings.fail("verdict", why_mpi_is_not_ours() + ", so these plans stay on FFTW-MPI");
    for (const ElfFile& file : map_.files) {
      if (&interface == &mpi_interface || &interface == &fftw2_interface ||
          found.count(file.path) == 0 || is_ours(file.path))
        continue;
      const bool is_mkl = starts_with_any(file_name(file), {"libmkl_"});
      if (!is_mkl && !file.has_fftw_inside)
        return findings.fail(
            "verdict", file_name(file) + " is neither FFTW 3 nor MKL, so fftlift stands aside");
      const bool is_whole =
          is_mkl || any_starts_with(file.exports, {"fftw_plan_guru64_split_dft_r2c",
                                                   "fftwf_plan_guru64_split_dft_r2c"});
      findings.has_own_library |= is_whole;
      findings.add("own library",
                   file_name(file) +
                       (is_whole ? " stays, and does all that fftlift does not speed up"
                                 : " has only a part of FFTW, so fftlift needs the system's too"));
    }
    if (changes_user(program().path)) {
      findings.fail("verdict", "it changes its user or group, so the loader ignores preloading");
    } else {
      findings.add("verdict", "fftlift can reach it as it is: " + run_line());
    }
    findings.add("or relink with", link_line());
  }

  // Names the program's FFT libraries that fftlift does not serve.
  bool report_others(Findings& findings) const {
    const std::size_t before = findings.lines.size();
    const auto out_of_reach = [&](bool found, const std::string& what) {
      if (found) findings.add("out of reach", what);
    };
    out_of_reach(uses({"DftiCommitDescriptorDM", "dfticommitdescriptordm"}),
                 "calls to MKL's cluster FFT");
    out_of_reach(uses({"fftwl_plan", "fftwq_plan", "lfftw_plan"}),
                 "FFTW in long double or quad precision");
    out_of_reach(
        uses({"fftw_create_plan", "fftwnd_create", "fftw2d_create", "fftw3d_create", "rfftw_create",
              "rfftwnd_create", "rfftw2d_create", "rfftw3d_create", "fftw_f77_mpi",
              "fftwnd_f77_mpi", "rfftwnd_f77_mpi", "fftwnd_mpi", "rfftwnd_mpi"}),
        "calls to FFTW 2's C or MPI names, which go to it untouched");
    out_of_reach(uses({"cufft"}), "calls to cuFFT, which are on a GPU already");
    return findings.lines.size() > before;
  }

  const LinkMap map_;
  std::vector<std::string> imports_;  // They come from all files but the FFT libraries themselves.
  std::map<const Interface*, std::vector<std::string>> callers_;
  std::vector<std::string> with_fftw_inside_;
  std::vector<const ElfFile*> with_mkl_inside_;
};

}  // namespace

std::string why_no_call(const std::string& name) {
  std::vector<std::string> found;
  try {
    for (const auto& line : examine_program(name).lines) {
      if (starts_with_any(line[0], {"static", "relink", "out of reach", "link order"}))
        found.push_back(line[0] + " " + line[1]);
    }
    if (changes_user(located(name)))
      found.emplace_back("it changes its user or group, so the loader ignores preloading");
  } catch (const Error&) {
    found.clear();
  }
  if (!found.empty()) return "Found: " + join(found, "; ") + ".";
  return "The program may have made none, have FFTW or MKL linked statically, take them from a "
         "dlopen handle, use another FFT library, or start its work without LD_PRELOAD. "
         "fftlift doctor PROGRAM examines a program or a module.";
}

bool cannot_preload_into(const std::string& name) {
  try {
    const std::string path = located(name);
    return !is_script(path) && ElfFile(path).needed.empty();
  } catch (const Error&) {
    return false;
  }
}

const char* fftw2_library_for(const std::string& name) {
  try {
    const ElfFile file(located(name), false);
    if (!has_planner(file.imports, fftw2_interface)) return nullptr;
    return any_starts_with(file.needed, single_fftw2) ? sfftw2_library_name : fftw2_library_name;
  } catch (const Error&) {
    return nullptr;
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
