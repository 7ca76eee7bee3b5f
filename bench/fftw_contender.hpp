#pragma once

#include <functional>

#include "bench/case.hpp"
#include "bench/contender.hpp"
#include "ways/own/fftw.hpp"

namespace fftlift::bench {

// FFTW's public interface in any library that offers it: FFTW itself, cuFFTW or fftlift.
class FftwContender final : public Contender, FftwSymbols {
 public:
  // `configure` sets the library's threads and time limit for this contender.
  FftwContender(void* library, const Case& benchmark, unsigned flags,
                std::function<void()> configure);
  ~FftwContender() override;

  void transform(void* in, void* out) override;
  void take_turn() override { configure_(); }

 private:
  template <class... Rest>
  using Planner = FftwPlan (*const)(int, const int*, int, void*, const int*, int, int, void*,
                                    const int*, int, int, Rest...);

  FftwPlan plan(void* in, void* out) const;

  const FftShape shape_;
  const std::vector<int> r2r_kinds_;
  const unsigned flags_;
  const std::function<void()> configure_;
  Planner<int, unsigned> plan_complex_ = required("plan_many_dft");
  Planner<unsigned> plan_real_;
  Planner<const int*, unsigned> plan_r2r_ = optional("plan_many_r2r");  // cuFFTW has none.
  void (*const execute_)(FftwPlan, void*, void*);
  void (*const destroy_)(FftwPlan) = required("destroy_plan");
  FftwPlan kept_ = nullptr;
};

}  // namespace fftlift::bench
