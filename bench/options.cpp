#include "bench/options.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"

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

Rival parse_rival(const std::string& text) {
  const std::size_t sign = text.find('=');
  if (sign == 0 || sign == std::string::npos || sign + 1 == text.size() ||
      !std::all_of(text.data(), text.data() + sign,
                   [](unsigned char c) { return std::isalnum(c) != 0; }))
    throw Error("--rival needs NAME=FILE, with letters and digits in the name, not '" + text + "'");
  return {text.substr(0, sign), split(text.substr(sign + 1), ',')};
}

constexpr const char* usage = R"(usage: fftlift bench [options] [case ...]

Times FFTW on one thread and on all cores, cuFFTW, fftlift, and the floor that the link to the GPU
sets, and checks every result. The sets `transforms`, `cores`, `r2r`, `streaming`, `dfti`, `mpi`,
`resident`, `convolutions`, `complex`, `solvers`, `friction`, `laws`, `patches` and `grids` stand for
many cases. With no case it runs the first, which takes about a minute.

A case is a shape, slowest size first, and any of these words, joined by colons:
  r2c (default), c2r, c2c     double (default), single     batch=N
  redft10, rodft00, ...   any of FFTW's r2r kinds; with commas, one for each size
  inplace   for c2c and r2r
  capped    also streamed, with a quarter of its input's size allowed on the device
  replan    plan and destroy on every call
  fresh     new arrays for every call, in pages that were never touched
  faults    a page fault in other memory before every call
  core      on one core while the others run FFTW, against FFTW estimated and measured;
            the column `all in` counts planning and trials too
  columns=N for core: so many transforms of the batch lie side by side
  dfti      through MKL's interface, against MKL on one thread if the loader finds libmkl_rt
  mix       without a shape: all the DFTI calls of a CONTACT run of 2,400 small cases
  ranks=N   on N ranks, against FFTW-MPI; with `transposed` output, or planned with `estimate`
  conv      the convolver on a grid of this shape, against FFTW and, on the device, cuFFT
  periodic  for conv, which takes c2c too
  device    on arrays that are on the GPU, against cuFFTW
  contact   the contact solver on a wheel, against the example contact_fftw of a build folder
  rough     the same on a rough surface
  steady, shift   contact with friction; with batch=N, as many patches in one call
  fields, layer, falling   with friction: a coefficient and a creepage for each element; an elastic
            layer; friction that falls with the speed of slip, with a memory
  stress    with friction: the six stresses and von Mises's below the answer, at 32 depths
  warm      for a batch: each call starts from the last, after a change of 1 % in the loads
  rrb, diagonal, jacobi   the five-point solver on Poisson's matrix, by this method
  acoustics the acoustic stepper
For example: 1296x1152  c2c:1024:batch=2048:single  64x64x64:replan  conv:647x575  rough:8192x8192

  --json FILE, --csv FILE   write the results there too
  --seconds S               calls to time, for each contender in each case (0.06)
  --plan-seconds S          FFTW's time limit for FFTW_MEASURE (0.2)
  --fftw-threads N          the FFTW threads that the program asks of fftlift (1)
  --rival NAME=FILE[,FILE]  for core: also time this library, which has FFTW's interface
  --launcher COMMAND        what starts ranks, given -n (mpirun)
)";

}  // namespace

Options read_options(int argc, char** argv) {
  Options options;
  const auto text = [](const char* name, std::string& field) {
    return cli::Option{name, true, [&field](const std::string& value) { field = value; }};
  };
  const auto number = [](const char* name, auto& field) {
    using Number = std::decay_t<decltype(field)>;
    return cli::Option{name, true, [name, &field](const std::string& value) {
                         field = static_cast<Number>(parse_number(std::string("--") + name, value,
                                                                  std::is_integral_v<Number>));
                       }};
  };
  const cli::Command command{
      "bench",
      usage,
      {cli::Option{"rival", true,
                   [&](const std::string& value) { options.rivals.push_back(parse_rival(value)); }},
       text("json", options.json_file), text("csv", options.csv_file),
       text("launcher", options.launcher), number("seconds", options.seconds),
       number("plan-seconds", options.plan_seconds), number("fftw-threads", options.fftw_threads)}};
  for (const std::string& word : cli::parse_options(command, argc, argv)) {
    for (const Case& benchmark : parse_cases(word)) options.cases.push_back(benchmark);
  }
  if (options.cases.empty()) options.cases = parse_cases("transforms");
  return options;
}

}  // namespace fftlift::bench
