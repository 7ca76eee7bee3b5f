#include "frontends/mpi/module.hpp"

#include <algorithm>
#include <string>

#include "frontends/exported_name.hpp"
#include "frontends/mpi/kind.hpp"

namespace fftlift::mpi {
namespace {

// Returns the first line of MPI's version, which may be asked before MPI starts.
std::string version_of(void* mpi) {
  std::vector<char> text(1 << 16);
  int length = 0;
  if (auto* const get = find_symbol<int (*)(char*, int*)>(mpi, "PMPI_Get_library_version"))
    get(text.data(), &length);
  const std::string all = text.data();
  return all.substr(0, all.find_first_of(",\n"));
}

// Whoever has linked to fftlift has chosen its MPI too, and may have upgraded that since.
bool is_ours(void* mpi, bool relinked) {
  if ((dlsym(mpi, "ompi_mpi_comm_world") != nullptr) != built_for_open_mpi) return false;
  const std::string version = version_of(mpi);
  const std::vector<std::string> marks = marks_of_our_kind();
  return relinked || std::any_of(marks.begin(), marks.end(), [&](const std::string& mark) {
           return version.find(mark) != std::string::npos;
         });
}

}  // namespace

void* open_module(const void* caller, bool relinked) {
  const QuietLoader quiet;
  static ExportedName start("PMPI_Init");
  void* mpi = start.target_for(caller).library;
  if (mpi == nullptr && dlsym(RTLD_DEFAULT, start.text) != nullptr)
    mpi = dlopen(nullptr, RTLD_LAZY);
  if (mpi == nullptr) reject_argument("the program has no MPI");
  const std::string file = file_holding(dlsym(mpi, start.text));
  if (!is_ours(mpi, relinked)) {
    throw Error("the program's MPI is " + version_of(mpi) + " (" + file +
                "), but fftlift was built for " + built_for());
  }
  // The module can see only the global scope.
  if (dlsym(dlopen(nullptr, RTLD_LAZY), start.text) == nullptr)
    dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
  void* const module = dlopen((own_folder() + "/fftlift/" FFTLIFT_MPI_MODULE).c_str(), RTLD_NOW);
  if (module == nullptr) throw Error("cannot load fftlift's MPI module (" + loader_error() + ")");
  return module;
}

}  // namespace fftlift::mpi
