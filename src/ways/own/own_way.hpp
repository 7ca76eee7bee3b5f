// The program's own library, on the calling thread. It is always ready and never refuses.
#pragma once

#include <cstring>

#include "ways/way.hpp"

namespace fftlift {

class OwnTransformer final : public Transformer {
 public:
  Attempt run(TransformCall& call, const std::optional<Budget>& /*budget*/) override {
    if (call.remainder) {
      for (const auto& [problem, arrays] : call.remainder->parts)
        call.own_plan.library.transform_once(problem, arrays);
    } else {
      call.own_plan.execute(call.arrays);
    }
    return {};
  }
};

class HostExecutor final : public Executor {
 public:
  void require(std::size_t bytes, const std::string& purpose) override {
    require_host_memory(bytes, purpose);
  }
  Memory allocate(std::size_t bytes) override { return allocate_on_host(bytes); }
  void put(void* to, const void* host, std::size_t bytes) override { std::memcpy(to, host, bytes); }
  void get(void* host, const void* from, std::size_t bytes) override { put(host, from, bytes); }

  void launch(const Kernel& kernel) override { kernel.run_on_host(); }
  void repeat(std::unique_ptr<Recording>& /*recording*/, FunctionRef<void()> steps) override {
    steps();
  }

  void post(const void* /*numbers*/, std::size_t /*bytes*/) override {}
  bool collect(void* host, const void* numbers, std::size_t bytes,
               FunctionRef<void()> /*likely_next*/) override {
    get(host, numbers, bytes);
    return false;
  }
};

class OwnWay final : public Way {
 public:
  OwnWay() : Way(Processor::cpu) {}

  std::unique_ptr<Transformer> transformer_for(const Problem& /*problem*/,
                                               const std::string& /*label*/) override {
    return std::make_unique<OwnTransformer>();
  }

  bool has_executor() const override { return true; }
  Attempt with_executor(const char* /*label*/, FunctionRef<void(Executor&)> work) override {
    work(executor_);
    return {};
  }

  bool was_asked_for() const override { return true; }

 private:
  HostExecutor executor_;
};

}  // namespace fftlift
