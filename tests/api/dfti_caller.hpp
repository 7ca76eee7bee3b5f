// Drives any library with MKL's DFTI names, through its C or its Fortran ones.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/shared_object.hpp"
#include "frontends/dfti/constants.hpp"
#include "support/random_problem.hpp"
#include "support/sample.hpp"

namespace fftlift::test {

void* our_dfti();

// Lists are given in C's order, and reversed for Fortran.
class DftiDescriptor {
 public:
  DftiDescriptor(void* library, bool fortran, Precision precision, bool real,
                 std::vector<long> lengths);
  ~DftiDescriptor();
  DftiDescriptor(const DftiDescriptor& other);
  DftiDescriptor& operator=(const DftiDescriptor&) = delete;

  long set(dfti::Key key, long number);
  long set_scale(dfti::Key key, double scale);
  long set_strides(dfti::Key key, std::vector<long> strides);
  long get(dfti::Key key) const;
  long commit();
  long compute(bool backward, void* in, void* out);

  long status = 0;  // This is what its creation returned.
  void* handle = nullptr;

  template <class... Arguments>
  long call_c(const char* name, Arguments... arguments) const {
    return find_symbol<long (*)(const void*, ...)>(library_, name)(arguments...);
  }

 private:
  template <class... Arguments>
  long call_fortran(const std::string& name, Arguments*... arguments) const {
    return find_symbol<int (*)(Arguments * ...)>(library_, "dfti_" + name + "_")(arguments...);
  }

  void* library_;
  bool fortran_;
};

// One of the ways to ask for a problem.
struct DftiRequest {
  Problem problem;
  bool fortran = false;
  bool by_domain = false;        // With DFTI_FWD_* and DFTI_BWD_*.
  bool default_strides = false;  // The problem is dense.
  long in_offset = 0;
  long out_offset = 0;

  // Returns the first status that is not 0.
  long run(void* library, const Arrays& arrays) const;
};
DftiRequest random_dfti_request(RandomProblems& random, int points);
std::string describe(const DftiRequest& request);

}  // namespace fftlift::test
