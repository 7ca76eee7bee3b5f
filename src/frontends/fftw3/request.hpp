// Reduces the arguments of FFTW's many planners to one problem, and plans it.
#pragma once

#include <cstddef>
#include <initializer_list>

#include "problem/problem.hpp"
#include "ways/own/fftw.hpp"

namespace fftlift {

// How one array is laid out in the advanced ("many") interface.
struct Embedding {
  const int* sizes = nullptr;  // Null for no gaps but the padding of an in-place real array.
  int stride = 1;
  int distance = 0;
};

// The layout of fftw_iodim.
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

  Dim operator[](int d) const { return {n[d], in_strides[d], out_strides[d]}; }
};

// Lists of sizes and r2r kinds start with the slowest dimension in C and the fastest in Fortran.
enum class Order { c, fortran };

class Request {
 public:
  Request(Precision precision, Order order, Kind kind, const Arrays& arrays);

  Request& split();
  Request& sign(int sign);

  Request& sizes(int rank, const int* n) { return many(rank, n, 1, {}, {}); }
  Request& sizes(std::initializer_list<int> n) {
    return sizes(static_cast<int>(n.size()), n.begin());
  }
  Request& many(int rank, const int* n, int howmany, const Embedding& in, const Embedding& out);

  // Guru dimensions are in the same order in both languages.
  template <class Dims>
  Request& guru(int rank, Dims dims, int batch_rank, Dims batch) {
    valid_ = rank >= 0 && batch_rank >= 0;
    for (int d = 0; d < rank; ++d) problem_.dims.push_back(widened(dims[d]));
    for (int d = 0; d < batch_rank; ++d) problem_.batch.push_back(widened(batch[d]));
    return *this;
  }

  // After the dimensions.
  Request& kinds(const int* kinds);
  Request& kinds(std::initializer_list<int> list) { return kinds(list.begin()); }

  // Null where FFTW would give null. `caller` is the return address of the exported function.
  FftwPlan plan(unsigned flags, const void* caller = nullptr);

 private:
  template <class AnyDim>
  static Dim widened(const AnyDim& dim) {
    return {dim.n, dim.in_stride, dim.out_stride};
  }
  int in_c_order(const int* list, int rank, int d) const {
    return list[order_ == Order::c ? d : rank - 1 - d];
  }
  void set_strides(std::ptrdiff_t Dim::*stride, const Embedding& embedding, bool complex);

  Order order_;
  Arrays arrays_;
  Problem problem_;
  bool valid_ = true;
};

}  // namespace fftlift
