#pragma once

#include <cstddef>
#include <cstdio>

#include "base/error.hpp"
#include "base/shared_object.hpp"
#include "problem/problem.hpp"
#include "ways/own/fftw_loader.hpp"
#include "ways/own/library.hpp"

namespace fftlift {

// A plan of the real FFTW. Its contents are never read.
using FftwPlan = void*;

// Looks functions up by their names without the prefix. Each member's type says what it points to.
class FftwSymbols {
 protected:
  struct Found {
    void* address;
    template <class Function>
    operator Function*() const {  // NOLINT(google-explicit-constructor)
      return reinterpret_cast<Function*>(address);
    }
  };

  FftwSymbols(Precision precision, void* library) : precision_(precision), library_(library) {}
  Found optional(const char* name) const {
    return {find_symbol<void*>(library_, symbol_prefix(precision_) + name)};
  }
  Found required(const char* name) const {
    if (const Found found = optional(name); found.address != nullptr) return found;
    throw Error("the FFTW library lacks " + symbol_prefix(precision_) + name +
                "; fftlift needs FFTW 3.3.4 or later");
  }

 private:
  Precision precision_;
  void* library_;
};

// FFTW's interface in one precision. Arrays are untyped, so one table fits both precisions.
class Fftw : FftwSymbols {
 public:
  Fftw(Precision precision, void* library) : FftwSymbols(precision, library) {}

  // Through the guru interface, to which FFTW reduces its other planners, so wisdom is the same.
  FftwPlan plan(const Problem& problem, const Arrays& arrays, unsigned flags) const;

  // Runs a plan on these arrays, whichever it was made for.
  void execute_on(FftwPlan plan, Kind kind, bool split, const Arrays& arrays) const {
    split ? execute_split(plan, kind, arrays) : execute_for(kind)(plan, arrays.in, arrays.out);
  }
  OwnPlan::Direct execute_for(Kind kind) const { return execute_by_kind_[static_cast<int>(kind)]; }

  using WriteChar = void (*)(char, void*);
  using ReadChar = int (*)(void*);

  void (*const execute)(FftwPlan) = required("execute");
  void (*const destroy_plan)(FftwPlan) = required("destroy_plan");
  std::byte* (*const the_planner)() = optional("the_planner");  // MKL has none.
  void (*const cleanup)() = required("cleanup");
  void (*const set_timelimit)(double) = required("set_timelimit");
  void* (*const malloc)(std::size_t) = required("malloc");
  void (*const free)(void*) = required("free");
  int (*const alignment_of)(void*) = required("alignment_of");

  double (*const cost)(FftwPlan) = required("cost");
  double (*const estimate_cost)(FftwPlan) = required("estimate_cost");
  void (*const flops)(FftwPlan, double*, double*, double*) = required("flops");
  void (*const fprint_plan)(FftwPlan, std::FILE*) = required("fprint_plan");
  char* (*const sprint_plan)(FftwPlan) = required("sprint_plan");

  void (*const forget_wisdom)() = required("forget_wisdom");
  void (*const export_wisdom)(WriteChar, void*) = required("export_wisdom");
  void (*const export_wisdom_to_file)(std::FILE*) = required("export_wisdom_to_file");
  int (*const export_wisdom_to_filename)(const char*) = required("export_wisdom_to_filename");
  char* (*const export_wisdom_to_string)() = required("export_wisdom_to_string");
  int (*const import_wisdom)(ReadChar, void*) = required("import_wisdom");
  int (*const import_wisdom_from_file)(std::FILE*) = required("import_wisdom_from_file");
  int (*const import_wisdom_from_filename)(const char*) = required("import_wisdom_from_filename");
  int (*const import_wisdom_from_string)(const char*) = required("import_wisdom_from_string");
  int (*const import_system_wisdom)() = required("import_system_wisdom");

 private:
  template <class... Rest>
  using Planner = FftwPlan (*const)(int, const Dim*, int, const Dim*, Rest...);
  using Execute = void (*const)(FftwPlan, void*, void*);
  using ExecuteSplitReal = void (*const)(FftwPlan, void*, void*, void*);

  void execute_split(FftwPlan plan, Kind kind, const Arrays& arrays) const;

  Planner<void*, void*, int, unsigned> plan_c2c_ = required("plan_guru64_dft");
  Planner<void*, void*, unsigned> plan_r2c_ = required("plan_guru64_dft_r2c");
  Planner<void*, void*, unsigned> plan_c2r_ = required("plan_guru64_dft_c2r");
  Planner<void*, void*, const int*, unsigned> plan_r2r_ = required("plan_guru64_r2r");
  Planner<void*, void*, void*, void*, unsigned> plan_split_c2c_ = required("plan_guru64_split_dft");
  Planner<void*, void*, void*, unsigned> plan_split_r2c_ = required("plan_guru64_split_dft_r2c");
  Planner<void*, void*, void*, unsigned> plan_split_c2r_ = required("plan_guru64_split_dft_c2r");

  // NOLINTNEXTLINE(*-avoid-c-arrays)
  Execute execute_by_kind_[4] = {required("execute_dft"), required("execute_dft_r2c"),
                                 required("execute_dft_c2r"), required("execute_r2r")};
  void (*const execute_split_c2c_)(FftwPlan, void*, void*, void*,
                                   void*) = required("execute_split_dft");
  ExecuteSplitReal execute_split_r2c_ = required("execute_split_dft_r2c");
  ExecuteSplitReal execute_split_c2r_ = required("execute_split_dft_c2r");
};

// FFTW's thread library. Older releases lack the last two functions.
class FftwThreads : FftwSymbols {
 public:
  FftwThreads(Precision precision, void* library) : FftwSymbols(precision, library) {}

  int (*const init_threads)() = required("init_threads");
  void (*const plan_with_nthreads)(int) = required("plan_with_nthreads");
  void (*const cleanup_threads)() = required("cleanup_threads");
  void (*const make_planner_thread_safe)() = optional("make_planner_thread_safe");
  void (*const threads_set_callback)(void*, void*) = optional("threads_set_callback");
};

}  // namespace fftlift
