// These tests see libfftlift.so as a program does: through FFTW's own header.
#pragma once

#include <fftw3.h>

#include <complex>
#include <cstdint>
#include <string>
#include <vector>

#include "support/sample.hpp"

namespace fftlift::test {

using Complexes = std::vector<std::complex<double>>;

inline fftw_complex* as_fftw(void* array) { return static_cast<fftw_complex*>(array); }

// A plan of either precision, made through the guru interface.
class GuruPlan {
 public:
  GuruPlan(const Problem& problem, const Arrays& arrays, unsigned flags = FFTW_ESTIMATE);
  explicit GuruPlan(Sample& sample, unsigned flags = FFTW_ESTIMATE)
      : GuruPlan(sample.problem(), sample.arrays(), flags) {}
  ~GuruPlan();
  GuruPlan(const GuruPlan&) = delete;
  GuruPlan& operator=(const GuruPlan&) = delete;

  void* handle() const { return handle_; }
  void execute() const;
  void execute(const Arrays& arrays) const;

 private:
  Problem problem_;
  void* handle_;
};

// Counts the calls that the device completes from its construction on.
class DeviceCalls {
 public:
  DeviceCalls();
  std::uint64_t count() const;
  // Returns whether the device has completed so many calls, or on the cpu backend none.
  bool are(std::uint64_t calls) const;

 private:
  std::uint64_t start_;
};

enum class Where { device, cpu };

// Executes and destroys the plan. Returns what is wrong with the result or with where it ran.
std::string fault_of(fftw_plan plan, Sample& sample, Where where = Where::device);
// This does the same for a plan that it makes itself.
std::string fault_of(const Problem& problem, Where where = Where::device);

// A function of the real FFTW, as a program gets it that opens the library by name.
void* real_fftw_symbol(const char* name);
#define FFTLIFT_REAL(name) reinterpret_cast<decltype(&(name))>(real_fftw_symbol(#name))

}  // namespace fftlift::test
