// The program's own library, on the calling thread. It is always ready and never refuses.
#pragma once

#include <cstring>

#include "base/crew.hpp"
#include "base/guest.hpp"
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
  // Without a crew, sums are added one by one.
  explicit HostExecutor(Crew* crew) : crew_(crew) {}

  void require(std::size_t bytes, const std::string& purpose) override {
    require_host_memory(bytes, purpose);
  }
  Capacity capacity() const override {
    return {SIZE_MAX, crew_ != nullptr ? crew_->most_threads() : 1, 0};
  }
  Memory allocate(std::size_t bytes) override { return allocate_on_host(bytes); }
  void put(void* to, const void* host, std::size_t bytes) override { std::memcpy(to, host, bytes); }
  void get(void* host, const void* from, std::size_t bytes) override { put(host, from, bytes); }

  void launch(const Kernel& kernel) override {
    constexpr std::int64_t chunk = 2048;
    const auto share_out = [&](std::int64_t chunks, std::int64_t threads,
                               FunctionRef<void(std::int64_t)> run) {
      for (std::int64_t c = 0; crew_ == nullptr && c < chunks; ++c) run(c);
      if (crew_ == nullptr) return;
      const CallerStateGuard guard;  // Or the bits would depend on which thread has a chunk.
      // Where each chunk is worth a thread, it is a whole block, which may take any time.
      const Span span = threads == chunks ? Span::open : span_of(chunks * chunk);
      Crew::Shift(*crew_, threads, span).share_out(chunks, [&](std::int64_t c, int) { run(c); });
    };
    const HostLoop loop{crew_ != nullptr ? chunk : INT64_MAX, share_out};
    kernel.run_on_host(&loop);
  }
  void repeat(std::unique_ptr<Recording>& /*recording*/, FunctionRef<void()> steps) override {
    steps();
  }

  void post(const void* /*numbers*/, std::size_t /*bytes*/) override {}
  bool collect(void* host, const void* numbers, std::size_t bytes,
               FunctionRef<void()> /*likely_next*/) override {
    get(host, numbers, bytes);
    return false;
  }

 private:
  Crew* const crew_;
};

class OwnWay final : public Way {
 public:
  explicit OwnWay(Crew* for_solvers) : Way(Processor::cpu), executor_(for_solvers) {}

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
