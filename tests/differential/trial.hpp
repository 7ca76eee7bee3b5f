// The program that the differential tests run, alone and under fftlift. It finds its FFT library
// in the global scope, makes seeded random calls, and writes down all that it can observe.
#pragma once

#include <cstdint>
#include <cstdio>
#include <deque>
#include <string>
#include <vector>

#include "support/random_problem.hpp"

namespace fftlift::test {

// Every argument of these interfaces but a scale travels in an integer register or stack slot.
using Word = std::intptr_t;
inline Word word(const void* pointer) { return reinterpret_cast<Word>(pointer); }
void* function_named(const std::string& name);
Word call(const std::string& name, std::vector<Word> arguments);

// Integers as one language passes them.
class Integers {
 public:
  Integers(bool by_reference, std::size_t bytes) : by_reference_(by_reference), bytes_(bytes) {}

  Word one(Word value) { return by_reference_ ? list({value}) : value; }
  Word list(const std::vector<Word>& values);
  std::vector<Word> read(Word list, std::size_t count) const;

 private:
  const bool by_reference_;
  const std::size_t bytes_;
  std::deque<std::vector<char>> kept_;
};

// Where an array's numbers lie, in real numbers from its pointer.
struct Places {
  Places(const std::vector<Word>& counts, const std::vector<Word>& strides, Word offset,
         Word parts);

  std::vector<Word> all;
  bool overlap = false;
};

// Four arrays of noise with room around each. A trial's record is one line of text, and then every
// number that has changed.
class Trial {
 public:
  static constexpr Word room = 12000;  // An array has this room on either side of its pointer.

  explicit Trial(Precision precision);
  ~Trial();
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

  void* array(std::size_t which);
  void refill();
  // For what the interface leaves undefined: the input's places that are not also the output's.
  void ignore(std::size_t which, const Places& input, const Places* output);
  // Of a half spectrum, whose imaginary parts are in array 2 if `parts` is 1. One in four is left
  // as it is. `counts` and `strides` begin with `batch_rank` batch dimensions, and `n` is the last
  // length.
  void make_hermitian(RandomProblems& random, std::vector<Word> counts,
                      const std::vector<Word>& strides, std::size_t batch_rank, Word n, Word offset,
                      Word parts);
  void note(const std::string& what, const std::vector<Word>& values = {});

 private:
  const Precision precision_;
  std::vector<std::byte>& memory_;
  std::string text_;
};

struct Change {
  std::int64_t place;
  double before;
  double after;
};

void fftw3_trial(RandomProblems& random, bool wide, bool may_measure);
void fftw3_wisdom();
void fftw2_trial(RandomProblems& random);
void fftw2_fortran_trial(RandomProblems& random, Precision precision);
void dfti_trial(RandomProblems& random, bool wide);

}  // namespace fftlift::test
