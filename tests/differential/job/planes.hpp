// The program that the tests of the default route run, alone and under fftlift. Its transforms are
// large enough for idle cores, and it prints what a job's owner could notice.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <string>

namespace fftlift::test {

using Value = std::complex<double>;

// "fftw3", "f77" for FFTW 2's Fortran names, or "dfti". The library is in the global scope.
extern std::string interface;

// A forward transform of a complex plane, out of place. Planning is not thread-safe.
class Plane {
 public:
  Plane(int rows, int columns, Value* in, Value* out);
  ~Plane();
  Plane(const Plane&) = delete;
  Plane& operator=(const Plane&) = delete;

  void transform(Value* in, Value* out);

 private:
  void* plan_ = nullptr;
};

// Each is a whole job, and takes the second argument.
void mix_allocations(long seed);
void grow_between_blocks(long array_mebibytes);
void allocate_zeros(long array_mebibytes);
void take_turns(long array_mebibytes);
void change_phase(long array_mebibytes);

}  // namespace fftlift::test
