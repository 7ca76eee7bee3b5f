// Idle cores: the own library's 1-D plans, on lines that a crew shares out.
#pragma once

#include "base/crew.hpp"
#include "ways/way.hpp"

namespace fftlift {

class Cores final : public Way {
 public:
  Cores(Crew& crew, const StartThresholds& starts_after)
      : Way(Processor::cpu, starts_after), crew_(crew) {}

  std::unique_ptr<Transformer> transformer_for(const Problem& problem,
                                               const std::string& label) override;

  Reason reported(Reason /*why*/) const override { return Reason::idle_cores; }
  bool keeps_bits() const override { return false; }
  bool was_asked_for() const override { return crew_.peak_threads() > 1; }
  bool has_room() override { return crew_.has_room(); }

 private:
  class LineTransformer;

  void resize_scratch(std::size_t bytes);

  Crew& crew_;

  // For whoever holds the crew.
  Memory scratch_;
  std::size_t scratch_bytes_ = 0;
};

}  // namespace fftlift
