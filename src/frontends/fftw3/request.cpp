#include "frontends/fftw3/request.hpp"

#include <atomic>
#include <string>

#include "base/error.hpp"
#include "frontends/process.hpp"

namespace fftlift {

Request::Request(Precision precision, Order order, Kind kind, const Arrays& arrays)
    : order_(order), arrays_(arrays) {
  problem_.precision = precision;
  problem_.kind = kind;
  problem_.sign = kind == Kind::c2r ? backward_sign : forward_sign;
  problem_.in_place = arrays.in == arrays.out;
}

Request& Request::split() {
  problem_.split = true;
  return *this;
}

Request& Request::sign(int sign) {
  static std::atomic<bool> warned{false};
  if (sign != forward_sign && sign != backward_sign && !warned.exchange(true)) {
    warn(
        "a plan has the sign " + std::to_string(sign) +
        ", which FFTW takes as backward; FFTW_FORWARD is -1 and FFTW_BACKWARD is +1" +
        (order_ == Order::fortran ? ". Is include 'fftw3.f' missing where the plan is made?" : ""));
  }
  problem_.sign = sign == forward_sign ? forward_sign : backward_sign;
  return *this;
}

Request& Request::many(int rank, const int* n, int howmany, const Embedding& in,
                       const Embedding& out) {
  valid_ = rank == 0 || (rank > 0 && n != nullptr);
  if (!valid_) return *this;
  problem_.dims.reserve(static_cast<std::size_t>(rank));
  for (int d = 0; d < rank; ++d) problem_.dims.push_back({in_c_order(n, rank, d), 0, 0});
  set_strides(&Dim::in_stride, in, has_complex_input(problem_.kind));
  set_strides(&Dim::out_stride, out, has_complex_output(problem_.kind));
  if (howmany != 1) problem_.batch.push_back({howmany, in.distance, out.distance});
  return *this;
}

void Request::set_strides(std::ptrdiff_t Dim::*stride, const Embedding& embedding, bool complex) {
  const int rank = static_cast<int>(problem_.dims.size());
  std::ptrdiff_t step = embedding.stride;
  for (int d = rank - 1; d >= 0; --d) {
    Dim& dim = problem_.dims[static_cast<std::size_t>(d)];
    dim.*stride = step;
    if (d == 0) break;  // The slowest dimension's extent is never needed, nor read.
    std::ptrdiff_t extent = dim.n;
    if (embedding.sizes != nullptr) {
      extent = in_c_order(embedding.sizes, rank, d);
    } else if (d == rank - 1 && has_half_spectrum(problem_.kind) &&
               (complex || problem_.in_place)) {
      extent = (dim.n / 2 + 1) * (complex ? 1 : 2);
    }
    if (__builtin_mul_overflow(step, extent, &step)) valid_ = false;
  }
}

Request& Request::kinds(const int* kinds) {
  const int rank = static_cast<int>(problem_.dims.size());
  for (int d = 0; d < rank; ++d) problem_.r2r_kinds.push_back(in_c_order(kinds, rank, d));
  return *this;
}

FftwPlan Request::plan(unsigned flags, const void* caller) {
  if (!valid_) return nullptr;
  FftwLibrary& library = fftw_library(problem_.precision);
  // Someone reached FFTW without us, and it is calling its own public names. Their execute and
  // destroy may pass us by too, so the plan must be wholly FFTW's.
  if (library.functions().holds_code_at(caller)) {
    return library.locked([&](const Fftw& fftw) { return fftw.plan(problem_, arrays_, flags); });
  }
  Planner& planner = Process::get().engine.planner(problem_.precision);
  PlanPointer plan = planner.plan(std::move(problem_), arrays_, flags);
  if (!plan) return nullptr;
  FftwPlan handle = plan->handle;
  Process::get().registry.add(std::move(plan));
  return handle;
}

}  // namespace fftlift
