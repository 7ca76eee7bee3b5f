#pragma once

#include <cstddef>

#include "bench/case.hpp"
#include "bench/contender.hpp"

namespace fftlift::bench {

// Returns reals between -1 and 1, the same on every call.
Memory noise(Precision precision, std::size_t bytes);

// A case's random input and FFTW's answer to it. Each call gets them scaled by another exact
// factor, so a result that is left over from an earlier call is seen to be wrong.
class Workload {
 public:
  Workload(const Case& benchmark, void* fftw);
  explicit Workload(const Case& benchmark);  // This workload is a mere copy.
  Workload(const Case& benchmark, Contender& reference);

  const Case& benchmark() const { return case_; }
  void write_input(void* in, std::size_t call) const;
  // Returns the error in the relative L2 norm.
  double error(const void* out, std::size_t call) const;
  double tolerance() const;

 private:
  Case case_;
  Memory input_;
  Memory answer_;
};

}  // namespace fftlift::bench
