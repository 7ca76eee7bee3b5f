#include "api/status.hpp"
#include "fftlift/contact.h"
#include "solvers/contact_solver.hpp"

struct fftlift_contact : fftlift::contact::Solver {
  using Solver::Solver;
};

using namespace fftlift;

namespace {

constexpr std::size_t first_options_size = 88;
constexpr std::size_t first_load_size = 56;
constexpr std::size_t first_result_size = 48;

SolverRoute route;

}  // namespace

fftlift_status fftlift_contact_create(fftlift_contact** solver,
                                      const fftlift_contact_options* options) {
  return status_of([&] {
    *required(solver, "the place for the solver") = nullptr;
    const auto chosen = read_sized(options, first_options_size, "the options");
    *solver = new fftlift_contact(shared_engine(), route, chosen, wish_of(chosen.route));
  });
}

void fftlift_contact_destroy(fftlift_contact* solver) { delete solver; }

fftlift_status fftlift_contact_solve(fftlift_contact* solver, const double* gap,
                                     const fftlift_contact_load* load, double* pressure,
                                     double* displacement, fftlift_contact_result* result) {
  fftlift_contact_result found{};
  const fftlift_status status = status_of([&] {
    if (result != nullptr) checked_size(result, first_result_size, "the result");
    required(solver, "the solver")
        ->solve(gap, read_sized(load, first_load_size, "the load"), pressure, displacement, found);
  });
  if (result != nullptr && found.size != 0) {
    found.size = result->size;
    std::memcpy(result, &found, std::min(found.size, sizeof found));
  }
  return status;
}
