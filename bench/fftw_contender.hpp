#pragma once

#include <array>
#include <functional>
#include <optional>

#include "base/error.hpp"
#include "bench/case.hpp"
#include "bench/contender.hpp"
#include "ways/own/fftw.hpp"

namespace fftlift::bench {

// FFTW's public interface in any library that offers it: FFTW itself, cuFFTW or fftlift.
class FftwContender final : public Contender, FftwSymbols {
 public:
  // `configure` sets the library's threads and time limit for this contender.
  FftwContender(void* library, const Case& benchmark, unsigned flags,
                std::function<void()> configure)
      : FftwSymbols(benchmark.shape.precision, library),
        shape_(benchmark.shape),
        r2r_kinds_(benchmark.r2r_kinds),
        sign_(benchmark.sign),
        flags_(flags),
        by_columns_(benchmark.columns > 1 ? std::optional(benchmark.problem()) : std::nullopt),
        configure_(std::move(configure)),
        plan_real_(required(shape_.kind == Kind::r2c ? "plan_many_dft_r2c" : "plan_many_dft_c2r")),
        execute_(required(execute_name(shape_.kind))) {
    if (benchmark.replan) return;
    configure_();
    const Memory in = allocate_plainly(shape_.input_bytes());
    const Memory out = allocate_plainly(shape_.output_bytes());
    kept_ = plan(in.get(), benchmark.in_place ? in.get() : out.get());
  }
  ~FftwContender() override {
    if (kept_ != nullptr) destroy_(kept_);
  }

  void transform(void* in, void* out) override {
    if (kept_ != nullptr) return execute_(kept_, in, out);
    FftwPlan made = plan(in, out);
    execute_(made, in, out);
    destroy_(made);
  }
  void take_turn() override { configure_(); }

 private:
  template <class... Rest>
  using Planner = FftwPlan (*const)(int, const int*, int, void*, const int*, int, int, void*,
                                    const int*, int, int, Rest...);

  template <class... Rest>
  using GuruPlanner = FftwPlan (*)(int, const Dim*, int, const Dim*, void*, void*, Rest...);

  FftwPlan plan(void* in, void* out) const {
    FftwPlan made = by_columns_ ? plan_guru(*by_columns_, in, out) : plan_many(in, out);
    if (made == nullptr) throw Error("a library refused to plan this case");
    return made;
  }

  FftwPlan plan_guru(const Problem& problem, void* in, void* out) const {
    const auto call = [&](const char* name, auto... rest) {
      const GuruPlanner<decltype(rest)..., unsigned> planner = required(name);
      return planner(shape_.rank, problem.dims.data(), static_cast<int>(problem.batch.size()),
                     problem.batch.data(), in, out, rest..., flags_);
    };
    if (shape_.kind == Kind::r2r) return call("plan_guru64_r2r", r2r_kinds_.data());
    if (shape_.kind == Kind::c2c) return call("plan_guru64_dft", sign_);
    return call(shape_.kind == Kind::r2c ? "plan_guru64_dft_r2c" : "plan_guru64_dft_c2r");
  }

  FftwPlan plan_many(void* in, void* out) const {
    std::array<int, FftShape::max_rank> n{};
    int points = 1;
    int last = 1;
    for (int d = 0; d < shape_.rank; ++d) {
      points *= last = n.at(static_cast<std::size_t>(d)) = static_cast<int>(shape_.n[d]);
    }
    const int half = points / last * (last / 2 + 1);
    const auto call = [&](auto planner, auto... rest) {
      return planner(shape_.rank, n.data(), static_cast<int>(shape_.batch), in, nullptr, 1,
                     shape_.kind == Kind::c2r ? half : points, out, nullptr, 1,
                     shape_.kind == Kind::r2c ? half : points, rest..., flags_);
    };
    if (shape_.kind == Kind::r2r) return call(plan_r2r_, r2r_kinds_.data());
    return shape_.kind == Kind::c2c ? call(plan_complex_, sign_) : call(plan_real_);
  }

  static const char* execute_name(Kind kind) {
    if (kind == Kind::c2c) return "execute_dft";
    if (kind == Kind::r2r) return "execute_r2r";
    return kind == Kind::r2c ? "execute_dft_r2c" : "execute_dft_c2r";
  }

  const FftShape shape_;
  const std::vector<int> r2r_kinds_;
  const int sign_;
  const unsigned flags_;
  const std::optional<Problem> by_columns_;
  const std::function<void()> configure_;
  Planner<int, unsigned> plan_complex_ = required("plan_many_dft");
  Planner<unsigned> plan_real_;
  Planner<const int*, unsigned> plan_r2r_ = optional("plan_many_r2r");  // cuFFTW has none.
  void (*const execute_)(FftwPlan, void*, void*);
  void (*const destroy_)(FftwPlan) = required("destroy_plan");
  FftwPlan kept_ = nullptr;
};

}  // namespace fftlift::bench
