#include "problem/problem.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <tuple>

#include "base/numbers.hpp"

namespace fftlift {
namespace {

std::int64_t saturating_product(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? std::numeric_limits<std::int64_t>::max()
                                                : product;
}

bool lies_outside(const Dim& a, const Dim& b) {
  const auto order = [](const Dim& d) {
    return std::tuple(std::abs(d.in_stride), std::abs(d.out_stride), d.n, d.in_stride,
                      d.out_stride);
  };
  return order(a) > order(b);
}

// Drops dimensions of length 1 and puts the rest in memory order, outermost first.
void simplify(std::vector<Dim>& dims) {
  dims.erase(std::remove_if(dims.begin(), dims.end(), [](const Dim& d) { return d.n == 1; }),
             dims.end());
  std::sort(dims.begin(), dims.end(), lies_outside);
}

// Here a dimension of length 1 stays, since it may scale the result.
void sort_r2r(Problem& problem) {
  std::vector<std::pair<Dim, int>> axes;
  for (std::size_t d = 0; d < problem.dims.size(); ++d) {
    const int kind = problem.r2r_kinds[d];
    const bool known = kind >= 0 && kind < r2r_count;  // FFTW takes any other for R2HC.
    axes.emplace_back(problem.dims[d], known ? kind : static_cast<int>(R2r::r2hc));
  }
  std::stable_sort(axes.begin(), axes.end(),
                   [](const auto& a, const auto& b) { return lies_outside(a.first, b.first); });
  for (std::size_t d = 0; d < axes.size(); ++d) {
    std::tie(problem.dims[d], problem.r2r_kinds[d]) = axes[d];
  }
}

std::vector<Dim> merge_nested(const std::vector<Dim>& batch) {
  std::vector<Dim> merged;
  for (const Dim& dim : batch) {
    if (!merged.empty() && merged.back().in_stride == dim.n * dim.in_stride &&
        merged.back().out_stride == dim.n * dim.out_stride) {
      merged.back() = {merged.back().n * dim.n, dim.in_stride, dim.out_stride};
    } else {
      merged.push_back(dim);
    }
  }
  return merged;
}

std::size_t element_bytes(const Problem& problem, bool complex) {
  return real_bytes(problem.precision) * (complex && !problem.split ? 2 : 1);
}

}  // namespace

const char* name_of(R2r kind) {
  constexpr std::array names{"r2hc",    "hc2r",    "dht",     "redft00", "redft01", "redft10",
                             "redft11", "rodft00", "rodft01", "rodft10", "rodft11"};
  return names.at(static_cast<std::size_t>(kind));
}

const char* name_of(Precision precision) {
  return precision == Precision::f64 ? "double" : "single";
}

const char* name_of(Kind kind) {
  constexpr std::array names{"c2c", "r2c", "c2r", "r2r"};
  return names.at(static_cast<std::size_t>(kind));
}

bool operator==(const Dim& a, const Dim& b) {
  return a.n == b.n && a.in_stride == b.in_stride && a.out_stride == b.out_stride;
}

bool operator==(const Problem& a, const Problem& b) {
  const auto fields = [](const Problem& p) {
    return std::tie(p.precision, p.kind, p.sign, p.split, p.in_place, p.dims, p.batch, p.r2r_kinds,
                    p.scale, p.keeps_input);
  };
  return fields(a) == fields(b);
}

std::size_t hash_of(const Problem& problem) {
  std::size_t hash = hash_with(problem.dims.size(), problem.precision, problem.kind, problem.sign,
                               problem.split, problem.in_place);
  for (const auto* dims : {&problem.dims, &problem.batch}) {
    for (const Dim& dim : *dims) hash = hash_with(hash, dim.n, dim.in_stride, dim.out_stride);
  }
  for (const int kind : problem.r2r_kinds) hash = hash_with(hash, kind);
  return hash;
}

Problem dense_problem(Precision precision, Kind kind, const std::vector<std::int64_t>& sizes,
                      std::int64_t batch) {
  Problem problem{precision, kind, kind == Kind::c2r ? backward_sign : forward_sign};
  Dim next{batch, 1, 1};
  for (auto n = sizes.rbegin(); n != sizes.rend(); ++n) {
    problem.dims.insert(problem.dims.begin(), {*n, next.in_stride, next.out_stride});
    const std::int64_t half = n == sizes.rbegin() ? *n / 2 + 1 : *n;
    next.in_stride *= kind == Kind::c2r ? half : *n;
    next.out_stride *= kind == Kind::r2c ? half : *n;
  }
  problem.batch = {next};
  return problem;
}

Problem canonical(Problem problem) {
  for (Dim& dim : problem.batch) {
    const bool only_repeats = dim.in_stride == 0 && dim.out_stride == 0 && !problem.in_place;
    if (only_repeats && dim.n > 1) dim.n = 1;
  }
  simplify(problem.batch);
  problem.batch = merge_nested(problem.batch);
  if (problem.kind == Kind::c2c) {
    simplify(problem.dims);
  } else if (problem.kind == Kind::r2r) {
    sort_r2r(problem);
  } else if (!problem.dims.empty()) {
    // The halved dimension keeps its place even at length 1, or another would be halved instead.
    const Dim halved = problem.dims.back();
    problem.dims.pop_back();
    simplify(problem.dims);
    problem.dims.push_back(halved.n == 1 ? Dim{1, 1, 1} : halved);
  }
  return problem;
}

std::int64_t count_of(const std::vector<Dim>& dims) {
  std::int64_t count = 1;
  for (const Dim& dim : dims) count = saturating_product(count, dim.n);
  return count;
}

std::int64_t points_of(const Problem& problem) {
  return saturating_product(count_of(problem.dims), count_of(problem.batch));
}

std::string shape_text(const Problem& problem) {
  std::string text;
  for (const Dim& dim : problem.dims)
    text.append(text.empty() ? "" : "x").append(std::to_string(dim.n));
  return text.empty() ? "1" : text;
}

std::size_t input_element_bytes(const Problem& problem) {
  return element_bytes(problem, has_complex_input(problem.kind));
}

std::size_t output_element_bytes(const Problem& problem) {
  return element_bytes(problem, has_complex_output(problem.kind));
}

std::size_t moved_bytes(const Problem& problem) {
  const double reals =
      static_cast<double>(points_of(problem)) * (problem.kind == Kind::c2c ? 4 : 2);
  return static_cast<std::size_t>(std::min(reals, 1e17)) * real_bytes(problem.precision);
}

}  // namespace fftlift
