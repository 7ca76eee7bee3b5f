// The functions of fftlift/pencils.h, which pass their calls to the module.
#include <atomic>

#include "fftlift/pencils.h"
#include "frontends/mpi/module.hpp"
#include "frontends/status.hpp"

namespace {

using namespace fftlift;

template <class Function>
fftlift_status find(std::atomic<Function*>& function, const char* name, const void* caller) {
  if (function != nullptr) return FFTLIFT_OK;
  return status_of(
      [&] { function = find_symbol<Function*>(mpi::open_module(caller, true), name); });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parameter lists.
#define FFTLIFT_IN_MODULE(Result, name, parameters, arguments)                           \
  Result name parameters {                                                               \
    static std::atomic<decltype(&name)> function{nullptr};                               \
    const fftlift_status found = find(function, #name, __builtin_return_address(0));     \
    return found == FFTLIFT_OK ? function.load() arguments : static_cast<Result>(found); \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
FFTLIFT_IN_MODULE(fftlift_status, fftlift_pencils_create,
                  (fftlift_pencils** pencils, const fftlift_pencils_options* options, MPI_Comm comm),
                  (pencils, options, comm))
FFTLIFT_IN_MODULE(fftlift_status, fftlift_pencils_create_f,
                  (fftlift_pencils** pencils, const fftlift_pencils_options* options, MPI_Fint comm),
                  (pencils, options, comm))
FFTLIFT_IN_MODULE(void, fftlift_pencils_destroy, (fftlift_pencils* pencils), (pencils))
FFTLIFT_IN_MODULE(fftlift_status, fftlift_pencils_layout_of,
                  (const fftlift_pencils* pencils, fftlift_pencils_layout* layout), (pencils, layout))
FFTLIFT_IN_MODULE(fftlift_status, fftlift_pencils_private_run,
                  (fftlift_pencils* pencils, int sign, const void* in, void* out, const char* complaint),
                  (pencils, sign, in, out, complaint))
FFTLIFT_IN_MODULE(fftlift_status, fftlift_pencils_forward,
                  (fftlift_pencils* pencils, const void* field, void* spectrum), (pencils, field, spectrum))
FFTLIFT_IN_MODULE(fftlift_status, fftlift_pencils_backward,
                  (fftlift_pencils* pencils, const void* spectrum, void* field), (pencils, spectrum, field))
// clang-format on
