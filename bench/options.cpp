#include "bench/options.hpp"

#include <cmath>
#include <cstdlib>

#include "base/error.hpp"

namespace fftlift::bench {
namespace {

double parse_number(const std::string& option, const std::string& text, bool whole) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (*end != '\0' || !(value > 0 && value < 1e6) || (whole && value != std::floor(value))) {
    throw Error(option + " needs a " + (whole ? "whole " : "") + "number above 0, not '" + text +
                "'");
  }
  return value;
}

}  // namespace

const char* const usage = R"(usage: fftlift bench [options] [case ...]

Times FFTW on one thread and on all cores, cuFFTW, fftlift, and the floor that the link to the GPU
sets, and checks every result. The sets `transforms`, `r2r`, `streaming`, `dfti`, `mpi`,
`convolutions`, `solvers` and `grids` stand for many cases. With no case it runs the first, which
takes about a minute.

A case is a shape, slowest size first, and any of these words, joined by colons:
  r2c (default), c2r, c2c     double (default), single     batch=N
  redft10, rodft00, ...   any of FFTW's r2r kinds; with commas, one for each size
  inplace   for c2c and r2r
  capped    also streamed, with a quarter of its input's size allowed on the device
  replan    plan and destroy on every call
  fresh     new arrays for every call, in pages that were never touched
  dfti      through MKL's interface, against MKL on one thread if the loader finds libmkl_rt
  mix       without a shape: all the DFTI calls of a CONTACT run of 2,400 small cases
  ranks=N   on N ranks, against FFTW-MPI; with `transposed` output, or planned with `estimate`
  conv      the convolver on a grid of this shape, against FFTW and, on the device, cuFFT
  periodic  for conv
  contact   the contact solver on a wheel, against the example contact_fftw of a build folder
  rough     the same on a rough surface
  rrb, diagonal, jacobi   the five-point solver on Poisson's matrix, by this method
  acoustics the acoustic stepper
For example: 1296x1152  c2c:1024:batch=2048:single  64x64x64:replan  conv:647x575  rough:8192x8192

  --json FILE, --csv FILE   write the results there too
  --seconds S               calls to time, for each contender in each case (0.06)
  --plan-seconds S          FFTW's time limit for FFTW_MEASURE (0.2)
  --fftw-threads N          the FFTW threads that the program asks of fftlift (1)
  --launcher COMMAND        what starts ranks, given -n (mpirun)
)";

Options parse_options(const std::vector<std::string>& arguments) {
  Options options;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const std::string& word = arguments[at];
    const auto value = [&]() -> const std::string& {
      if (++at == arguments.size()) throw Error(word + " lacks a value");
      return arguments[at];
    };
    if (word == "--help" || word == "-h") {
      options.help = true;
    } else if (word == "--json") {
      options.json_file = value();
    } else if (word == "--csv") {
      options.csv_file = value();
    } else if (word == "--launcher") {
      options.launcher = value();
    } else if (word == "--seconds") {
      options.seconds = parse_number(word, value(), false);
    } else if (word == "--plan-seconds") {
      options.plan_seconds = parse_number(word, value(), false);
    } else if (word == "--fftw-threads") {
      options.fftw_threads = static_cast<int>(parse_number(word, value(), true));
    } else if (word.rfind('-', 0) == 0) {
      throw Error("unknown option '" + word + "'; see fftlift bench --help");
    } else {
      for (const Case& benchmark : parse_cases(word)) options.cases.push_back(benchmark);
    }
  }
  if (options.cases.empty()) options.cases = parse_cases("transforms");
  return options;
}

}  // namespace fftlift::bench
