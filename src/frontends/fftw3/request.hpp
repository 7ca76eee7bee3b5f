// Reduces the arguments of FFTW's many planners to one problem.
#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>

#include "problem/problem.hpp"

namespace fftlift {

// How one array is laid out in the advanced ("many") interface.
struct Embedding {
  const int* sizes = nullptr;  // Null means no gaps but the padding of an in-place real array.
  const int* stride = nullptr;
  const int* distance = nullptr;
};

// This has the layout of fftw_iodim.
struct Dim32 {
  int n;
  int in_stride;
  int out_stride;
};

// A guru list of dimensions as Fortran passes it.
struct ParallelDims {
  const int* n;
  const int* in_strides;
  const int* out_strides;
};

// Lists of sizes and r2r kinds start with the slowest dimension in C and the fastest in Fortran.
enum class Order { c, fortran };

// Integers come by their addresses, since Fortran's may be `wide`: of eight bytes, not four.
class Request {
 public:
  Request(Precision precision, Order order, bool wide, Kind kind, const Arrays& on);

  Request& split();
  Request& sign(int given);

  Request& sizes(int rank, const int* n);
  template <class... Integers>
  Request& lengths(const Integers&... n) {
    problem.dims = {Dim{at(&n, 0), 0, 0}...};
    if (order_ == Order::fortran) std::reverse(problem.dims.begin(), problem.dims.end());
    return embed({}, {});
  }
  Request& many(int rank, const int* n, const int& howmany, const Embedding& in,
                const Embedding& out);

  // Guru dimensions are in the same order in both languages, to FFTW.
  template <class Dims>
  Request& guru(int rank, Dims dims, int batch_rank, Dims batch) {
    valid = rank >= 0 && batch_rank >= 0;
    is_fortran_guru = order_ == Order::fortran;
    for (int d = 0; d < rank; ++d) problem.dims.push_back(dim_at(dims, d));
    for (int d = 0; d < batch_rank; ++d) problem.batch.push_back(dim_at(batch, d));
    return *this;
  }

  // This must be called after the dimensions are given.
  Request& kinds(const int* kinds);
  Request& kinds(std::initializer_list<int> list);

  // Warns once if the sign is neither of FFTW's two.
  void check_sign() const;

  Problem problem;
  Arrays arrays;
  int given_sign = forward_sign;
  bool is_fortran_guru = false;
  bool valid = true;  // FFTW would give a null plan for a request that is not valid.

 private:
  std::ptrdiff_t at(const int* list, int index) const;
  std::ptrdiff_t in_c_order(const int* list, int rank, int d) const {
    return at(list, order_ == Order::c ? d : rank - 1 - d);
  }
  template <class AnyDim>
  static Dim dim_at(const AnyDim* dims, int d) {
    return {dims[d].n, dims[d].in_stride, dims[d].out_stride};
  }
  Dim dim_at(const ParallelDims& dims, int d) const {
    return {at(dims.n, d), at(dims.in_strides, d), at(dims.out_strides, d)};
  }
  void read_sizes(int rank, const int* n);
  Request& embed(const Embedding& in, const Embedding& out);
  void set_strides(std::ptrdiff_t Dim::*stride, const Embedding& embedding, bool complex);

  Order order_;
  bool wide_;
};

}  // namespace fftlift
