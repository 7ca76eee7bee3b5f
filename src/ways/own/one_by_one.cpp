#include <array>
#include <cstring>

#include "base/error.hpp"
#include "base/host_memory.hpp"
#include "ways/own/composed_plans.hpp"

namespace fftlift {
namespace {

// Calls `visit` with each element's offset, the last dimension fastest.
template <class Visit>
void for_each_offset(const std::vector<Dim>& dims, std::ptrdiff_t Dim::*stride, Visit visit) {
  std::vector<std::ptrdiff_t> index(dims.size());
  std::ptrdiff_t offset = 0;
  for (std::int64_t left = count_of(dims); left > 0; --left) {
    visit(offset);
    for (std::size_t d = dims.size(); d-- > 0;) {
      offset += dims[d].*stride;
      if (++index[d] < dims[d].n) break;
      offset -= dims[d].n * dims[d].*stride;
      index[d] = 0;
    }
  }
}

// One of a problem's two arrays, and a dense copy of all its transforms.
class DenseCopy {
 public:
  DenseCopy(const Problem& problem, bool of_input, void* real, void* imaginary)
      : dims_(problem.batch),
        stride_(of_input ? &Dim::in_stride : &Dim::out_stride),
        parts_{static_cast<std::byte*>(real), static_cast<std::byte*>(imaginary)},
        part_bytes_(of_input ? input_element_bytes(problem) : output_element_bytes(problem)) {
    dims_.insert(dims_.end(), problem.dims.begin(), problem.dims.end());
    if (problem.kind == (of_input ? Kind::c2r : Kind::r2c)) dims_.back().n = dims_.back().n / 2 + 1;
    bytes_ =
        static_cast<std::size_t>(count_of(dims_)) * part_bytes_ * (imaginary != nullptr ? 2 : 1);
    memory_ = allocate_on_host(bytes_);
  }

  void copy(bool to_dense) const {
    std::byte* dense = memory_.get();
    for_each_offset(dims_, stride_, [&](std::ptrdiff_t offset) {
      for (std::byte* const part : parts_) {
        if (part == nullptr) continue;
        std::byte* const there = part + offset * static_cast<std::ptrdiff_t>(part_bytes_);
        std::memcpy(to_dense ? dense : there, to_dense ? there : dense, part_bytes_);
        dense += part_bytes_;
      }
    });
  }
  std::byte* item(std::size_t index, std::size_t items) const {
    return memory_.get() + bytes_ / items * index;
  }

 private:
  std::vector<Dim> dims_;
  std::ptrdiff_t Dim::*const stride_;
  const std::array<std::byte*, 2> parts_;
  const std::size_t part_bytes_;
  std::size_t bytes_;
  Memory memory_;
};

}  // namespace

// All input is copied first, since in place one transform's output may fall on another's input.
void transform_one_by_one(OwnLibrary& library, const Problem& problem, const Arrays& arrays) {
  const DenseCopy in(problem, true, arrays.in, arrays.in_imag);
  const DenseCopy out(problem, false, arrays.out, arrays.out_imag);
  std::vector<std::int64_t> sizes;
  for (const Dim& dim : problem.dims) sizes.push_back(dim.n);
  Problem single = dense_problem(problem.precision, problem.kind, sizes);
  single.sign = problem.sign;
  single.scale = problem.scale;
  single.r2r_kinds = problem.r2r_kinds;
  const auto items = static_cast<std::size_t>(count_of(problem.batch));
  const auto plan = library.plan(single, {in.item(0, items), out.item(0, items)},
                                 flag::estimate | flag::unaligned);
  if (!plan) throw Error("the program's library cannot plan a transform that fftlift needs");
  in.copy(true);
  for (std::size_t item = 0; item < items; ++item)
    plan->execute({in.item(item, items), out.item(item, items)});
  out.copy(false);
}

}  // namespace fftlift
