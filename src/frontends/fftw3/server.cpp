#include "frontends/fftw3/server.hpp"

#include <cstring>

#include "frontends/process.hpp"
#include "frontends/scope.hpp"

namespace fftlift {
namespace {

using Form = FftwServer::Form;

// Whether that file itself has it, and not one that it needs.
bool defines(const Target& target, const std::string& name) {
  const void* const found = dlsym(target.library, name.c_str());
  return found != nullptr && file_holding(found) == file_holding(target.function);
}

// One library may take either width, by a setting. This function of MKL's only stores a 1.
bool mkl_has_wide_integers(void* mkl) {
  std::int64_t success = -1;
  if (auto* const init = find_symbol<void (*)(void*)>(mkl, "dfftw_init_threads_")) init(&success);
  return success >> 32 == 0;
}

FftwServer* served_by(Form form, Engine::Own& own, void* library, bool wide_integers) {
  if (form != Form::part_of_fftw) own.library.serves_program = true;
  return new FftwServer{form, own, library, wide_integers};
}

FftwServer* server_over(const Target& library, const ExportedName& name) {
  Engine& engine = Process::get().engine;
  const std::string file = file_holding(library.function);
  const bool is_fftw = defines(library, symbol_prefix(name.precision) + "the_planner");
  if (!is_fftw && !is_mkl(library.library)) {
    engine.note("stood aside for " + file + ", which is neither FFTW 3 nor MKL");
    return nullptr;
  }
  if (!is_fftw) {
    const bool wide = name.text[0] != 'f' && mkl_has_wide_integers(library.library);
    const bool overruled = library.relinked && !engine.settings().fftw_location.empty();
    Engine::Own& own =
        overruled ? engine.stand_in(name.precision) : engine.own(library.library, name.precision);
    if (own.library.is_fftw()) return served_by(Form::fftw, own, own.library.handle(), wide);
    if (!library.within) engine.note("FFTW's names are served over MKL");
    return served_by(Form::mkl, own, library.library, wide);
  }
  try {
    return served_by(Form::fftw, engine.own(library.library, name.precision), library.library,
                     false);
  } catch (const Error&) {
    return served_by(Form::part_of_fftw, engine.stand_in(name.precision), library.library, false);
  }
}

FftwServer* choose(const ExportedName& name, const Target& target, const void* caller) {
  Engine& engine = Process::get().engine;
  const std::string prefix = symbol_prefix(name.precision);
  const bool for_threads = target.function != nullptr && defines(target, prefix + "spawn_loop");
  const bool is_elsewhere =
      target.function == nullptr || (for_threads && !defines(target, prefix + "the_planner"));
  const Target library = is_elsewhere
                             ? binding_of((prefix + "execute").c_str(),
                                          for_threads ? target.function : caller, name.next)
                                   .target
                             : target;
  FftwServer* server = nullptr;
  try {
    if (library.function != nullptr) server = server_over(library, name);
  } catch (const Error& error) {
    engine.note("stood aside for " + file_holding(library.function) + ": " + error.what());
  }
  if (server == nullptr && target.function == nullptr) {
    Engine::Own& own = engine.stand_in(name.precision);
    server = served_by(Form::fftw, own, own.library.handle(), target.ilp64);
  }
  if (server != nullptr && server->form == Form::fftw && for_threads)
    server->own.library.use_thread_library(target.library);
  return server;
}

}  // namespace

void* choose_fftw_server(const ExportedName& name, const Target& target, const void* caller) {
  const QuietLoader quiet;
  return choose(name, target, caller);
}

}  // namespace fftlift
