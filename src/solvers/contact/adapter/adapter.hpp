#pragma once

#include <array>
#include <atomic>

#include "base/function_ref.hpp"
#include "solvers/contact/adapter/plain.hpp"
#include "solvers/driver.hpp"

namespace fftlift::contact::adapter {

// Takes work from the program CONTACT where it knows that it solves the same equations, and counts
// it for the report. Any thread may call it.
//
// `own` is CONTACT's routine for the same work. It is called for all that is declined or fails, and
// under FFTLIFT_VERIFY. The result is true if the arrays hold fftlift's answer.
class Adapter {
 public:
  explicit Adapter(SolverContext& context) : context_(context) {}
  ~Adapter();
  Adapter(const Adapter&) = delete;
  Adapter& operator=(const Adapter&) = delete;

  bool solve(Case& c, FunctionRef<void()> own);
  bool find_stress(const StressCase& c, FunctionRef<void()> own);

 private:
  struct Workspace;

  template <class Solution, class Work, class Solve>
  bool take(const char* name, Work& work, FunctionRef<void()> own, Solve solve_in);
  std::unique_ptr<Workspace> borrow();
  void give_back(std::unique_ptr<Workspace> space);

  SolverContext& context_;
  std::array<std::atomic<Workspace*>, 64> idle_{};  // One for each thread that has solved at once.
  std::atomic<bool> has_warned_{false};
};

}  // namespace fftlift::contact::adapter
