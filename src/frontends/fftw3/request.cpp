#include "frontends/fftw3/request.hpp"

#include <atomic>
#include <cstring>
#include <string>

#include "base/error.hpp"

namespace fftlift {

Request::Request(Precision precision, Order order, bool wide, Kind kind, const Arrays& on)
    : problem{precision, kind, kind == Kind::c2r ? backward_sign : forward_sign},
      arrays(on),
      order_(order),
      wide_(wide && order == Order::fortran) {
  problem.in_place = on.in == on.out;
}

std::ptrdiff_t Request::at(const int* list, int index) const {
  if (!wide_) return list[index];
  std::int64_t value = 0;
  std::memcpy(&value, list + std::ptrdiff_t{2} * index, sizeof value);
  return value;
}

Request& Request::split() {
  problem.split = true;
  return *this;
}

Request& Request::sign(int given) {
  given_sign = given;
  problem.sign = given == forward_sign ? forward_sign : backward_sign;
  return *this;
}

void Request::check_sign() const {
  static std::atomic<bool> warned{false};
  if (given_sign == forward_sign || given_sign == backward_sign || warned.exchange(true)) return;
  warn("a plan has the sign " + std::to_string(given_sign) +
       ", which FFTW takes as backward; FFTW_FORWARD is -1 and FFTW_BACKWARD is +1" +
       (order_ == Order::fortran ? ". Is include 'fftw3.f' missing where the plan is made?" : ""));
}

void Request::read_sizes(int rank, const int* n) {
  valid = rank == 0 || (rank > 0 && n != nullptr);
  if (!valid) return;
  problem.dims.reserve(static_cast<std::size_t>(rank));
  for (int d = 0; d < rank; ++d) problem.dims.push_back({in_c_order(n, rank, d), 0, 0});
}

Request& Request::sizes(int rank, const int* n) {
  read_sizes(rank, n);
  return embed({}, {});
}

Request& Request::many(int rank, const int* n, const int& howmany, const Embedding& in,
                       const Embedding& out) {
  read_sizes(rank, n);
  if (at(&howmany, 0) != 1)
    problem.batch.push_back({at(&howmany, 0), at(in.distance, 0), at(out.distance, 0)});
  return embed(in, out);
}

Request& Request::embed(const Embedding& in, const Embedding& out) {
  set_strides(&Dim::in_stride, in, has_complex_input(problem.kind));
  set_strides(&Dim::out_stride, out, has_complex_output(problem.kind));
  return *this;
}

void Request::set_strides(std::ptrdiff_t Dim::*stride, const Embedding& embedding, bool complex) {
  const int rank = static_cast<int>(problem.dims.size());
  std::ptrdiff_t step = embedding.stride != nullptr ? at(embedding.stride, 0) : 1;
  for (int d = rank - 1; d >= 0; --d) {
    Dim& dim = problem.dims[static_cast<std::size_t>(d)];
    dim.*stride = step;
    if (d == 0) break;  // The slowest dimension's extent is never needed, nor read.
    std::ptrdiff_t extent = dim.n;
    if (embedding.sizes != nullptr) {
      extent = in_c_order(embedding.sizes, rank, d);
    } else if (d == rank - 1 && has_half_spectrum(problem.kind) && (complex || problem.in_place)) {
      extent = (dim.n / 2 + 1) * (complex ? 1 : 2);
    }
    if (__builtin_mul_overflow(step, extent, &step)) valid = false;
  }
}

Request& Request::kinds(const int* kinds) {
  const int rank = static_cast<int>(problem.dims.size());
  for (int d = 0; d < rank; ++d)
    problem.r2r_kinds.push_back(static_cast<int>(in_c_order(kinds, rank, d)));
  return *this;
}

Request& Request::kinds(std::initializer_list<int> list) {
  problem.r2r_kinds = list;
  if (order_ == Order::fortran) std::reverse(problem.r2r_kinds.begin(), problem.r2r_kinds.end());
  return *this;
}

}  // namespace fftlift
