#include <unistd.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "bench/families.hpp"

namespace fftlift::bench {

Row measure_mpi(const Library& library, const Case& benchmark, Device* /*device*/) {
  const std::string program = cli::library_folder() + "/fftlift/bench-rank";
  if (access(program.c_str(), X_OK) != 0) throw Error("this fftlift was built without MPI");
  const unsigned flags = (benchmark.estimate ? flag::estimate : flag::measure) |
                         (benchmark.transposed ? flag::mpi_transposed_out : 0);
  std::vector<std::string> arguments{name_of(benchmark.shape.kind), std::to_string(flags),
                                     number_text(library.options().seconds)};
  for (int d = 0; d < benchmark.shape.rank; ++d)
    arguments.push_back(std::to_string(benchmark.shape.n[d]));

  Row row{benchmark,
          {},
          numbers_printed_by(library.options().launcher + " -n " + std::to_string(benchmark.ranks),
                             program, join(arguments, " "))};
  if (row.figures.count("error") == 0)
    throw Error("the ranks of " + benchmark.name + " did not finish");
  const auto take = [&](const char* key) { return row.figures.extract(key).mapped(); };
  const double error = take("error");
  row.times = {{"fftw_mpi", {take("fftw_mpi")}},
               {"fftlift", {take("fftlift"), error, !(error < 4e-15)}}};
  return row;
}

}  // namespace fftlift::bench
