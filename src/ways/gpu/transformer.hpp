#pragma once

#include <string>

#include "ways/gpu/gpu.hpp"
#include "ways/gpu/scheduler.hpp"

namespace fftlift {

// A transform of host arrays on the GPU: each pass of its schedule is one job for the pipeline.
class GpuTransformer final : public Transformer {
 public:
  GpuTransformer(Gpu& gpu, const Problem& problem, const std::string& label)
      : gpu_(gpu), problem_(problem), label_(label), scheduler_(problem) {}

  void prepare(const Prepared& done) override;
  Attempt run(TransformCall& call, const std::optional<Budget>& budget) override;

  const Scheduler& scheduler() const { return scheduler_; }

 private:
  Attempt run_passes(GpuSession& session, const Scheduler::Ready& ready, TransformCall& call);

  Gpu& gpu_;
  const Problem& problem_;
  const std::string& label_;
  std::atomic<Span> span_{Span::open};
  Scheduler scheduler_;
};

}  // namespace fftlift
