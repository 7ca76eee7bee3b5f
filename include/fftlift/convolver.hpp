// The convolver for C++11 and later. See convolver.h and docs/convolver.md.
#pragma once

#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <type_traits>

#include "fftlift/convolver.h"

namespace fftlift {
inline namespace v1 {

class Failure : public std::runtime_error {
 public:
  explicit Failure(fftlift_status status)
      : std::runtime_error(fftlift_error_message()), status_(status) {}
  fftlift_status status() const { return status_; }

 private:
  fftlift_status status_;
};

// Every member throws Failure.
template <class Value, std::size_t Rank>
class Convolver {
  // NOLINTBEGIN(modernize-*): this is C++11.
  static constexpr int precision =
      std::is_same<Value, double>::value                 ? FFTLIFT_DOUBLE
      : std::is_same<Value, float>::value                ? FFTLIFT_SINGLE
      : std::is_same<Value, std::complex<double>>::value ? FFTLIFT_DOUBLE_COMPLEX
      : std::is_same<Value, std::complex<float>>::value  ? FFTLIFT_SINGLE_COMPLEX
                                                         : -1;
  // NOLINTEND(modernize-*)
  static_assert(precision >= 0, "double or float, or std::complex of either");
  static_assert(Rank >= 1 && Rank <= 3, "1 to 3 dimensions");

 public:
  using Sizes = std::array<std::int64_t, Rank>;  // The slowest axis comes first.

  struct Options {
    std::array<bool, Rank> periodic{};
    int inputs = 1;
    int outputs = 1;
    int route = FFTLIFT_ROUTE_DEFAULT;
  };

  explicit Convolver(const Sizes& n) : Convolver(n, Options()) {}

  Convolver(const Sizes& n, const Options& options) {
    fftlift_convolver_options all{};
    all.size = sizeof all;
    all.rank = static_cast<int>(Rank);
    all.precision = precision;
    std::copy(n.begin(), n.end(), all.n);
    std::copy(options.periodic.begin(), options.periodic.end(), all.periodic);
    all.inputs = options.inputs;
    all.outputs = options.outputs;
    all.route = options.route;
    fftlift_convolver* made = nullptr;
    check(fftlift_convolver_create(&made, &all));
    handle_.reset(made);
  }

  // The kernel's centre is at shape / 2.
  void set_kernel(const Value* kernel, const Sizes& shape) {
    check(fftlift_convolver_set_kernel(get(), kernel, shape.data(), nullptr, 0));
  }
  void set_kernel(const Value* kernel, const Sizes& shape, const Sizes& centre,
                  unsigned flags = 0) {
    check(fftlift_convolver_set_kernel(get(), kernel, shape.data(), centre.data(), flags));
  }

  void set_spectrum(const Value* spectrum, const Sizes& shape, unsigned flags = 0) {
    check(fftlift_convolver_set_kernel(get(), spectrum, shape.data(), nullptr,
                                       flags | FFTLIFT_SPECTRUM));
  }

  void apply(const Value* in, Value* out, unsigned flags = 0) {
    apply(in, nullptr, out, nullptr, flags);
  }
  void apply(const Value* in, const std::int64_t* in_strides, Value* out,
             const std::int64_t* out_strides, unsigned flags = 0) {
    check(fftlift_convolver_apply_strided(get(), in, in_strides, out, out_strides, flags));
  }

  fftlift_convolver* get() const { return handle_.get(); }

 private:
  struct Destroy {
    void operator()(fftlift_convolver* convolver) const { fftlift_convolver_destroy(convolver); }
  };

  static void check(fftlift_status status) {
    if (status != FFTLIFT_OK) throw Failure(status);
  }

  std::unique_ptr<fftlift_convolver, Destroy> handle_;
};

}  // namespace v1
}  // namespace fftlift
