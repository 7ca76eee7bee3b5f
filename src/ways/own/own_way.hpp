// The program's own library, on the calling thread. It is always ready and never refuses.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/crew.hpp"
#include "base/guest.hpp"
#include "base/settings.hpp"
#include "ways/cpu/convolution/host_convolver.hpp"
#include "ways/way.hpp"

namespace fftlift {

class OwnTransformer final : public Transformer {
 public:
  explicit OwnTransformer(double least_seconds) : least_seconds_(least_seconds) {}

  std::optional<double> expected_seconds() const override { return least_seconds_; }

  Attempt run(TransformCall& call, const std::optional<Budget>& /*budget*/) override {
    if (call.remainder) {
      for (const auto& [problem, arrays] : call.remainder->parts)
        call.own_plan.library.transform_once(problem, arrays);
    } else {
      call.run_as_asked();
    }
    return {};
  }

 private:
  const double least_seconds_;
};

class HostExecutor final : public Executor {
 public:
  // Unless it `shares_out_loops`, sums are added one by one.
  HostExecutor(const HostCores& cores, bool shares_out_loops)
      : cores_(cores), crew_(shares_out_loops ? &cores.crew : nullptr) {}

  void require(std::size_t bytes, const std::string& purpose) override {
    require_host_memory(bytes, purpose);
  }
  Capacity capacity() const override {
    return {SIZE_MAX, crew_ != nullptr ? crew_->most_threads() : 1, 0};
  }
  Memory allocate(std::size_t bytes) override { return allocate_on_host(bytes); }
  void put(void* to, const void* host, std::size_t bytes) override { std::memcpy(to, host, bytes); }
  void get(void* host, const void* from, std::size_t bytes) override { put(host, from, bytes); }

  std::unique_ptr<ConvolutionMethod> method_for(const Convolution& convolution) override {
    return make_cpu_method(convolution, cores_);
  }
  void launch(const Kernel& kernel) override {
    constexpr std::int64_t chunk = 2048;
    const auto share_out = [&](std::int64_t chunks, std::int64_t threads,
                               FunctionRef<void(std::int64_t)> run) {
      for (std::int64_t c = 0; crew_ == nullptr && c < chunks; ++c) run(c);
      if (crew_ == nullptr) return;
      const CallerStateGuard guard;  // Otherwise the bits would depend on which thread has a chunk.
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
  const HostCores cores_;
  Crew* const crew_;
};

class OwnWay final : public Way {
 public:
  // A report's verdict needs the library's true time, so then no other way is taken to be faster.
  OwnWay(Crew& crew, const Settings& settings)
      : Way(Processor::cpu),
        cores_{crew, settings.vector_bits},
        executor_(cores_, settings.route == RouteMode::automatic),
        must_be_timed_(settings.reporting()) {}

  // A transform of n points has about 5 n log2(n) operations, or half as many if they are real. No
  // library does more than 30 Gflop/s in double precision on one core, or moves more than 40 GB/s.
  std::unique_ptr<Transformer> transformer_for(const Problem& problem,
                                               const std::string& /*label*/) override {
    const auto bytes = static_cast<double>(moved_bytes(problem));
    const double length = std::max(1.0, static_cast<double>(count_of(problem.dims)));
    const double operations = 5 * bytes / 32 * std::log2(length);
    return std::make_unique<OwnTransformer>(
        must_be_timed_ ? 0 : std::max(operations / 30e9, bytes / 40e9));
  }

  // The program has no library for this, so our kernels are the way of last resort.
  std::unique_ptr<WayConvolver> convolver_for(const ConvolutionTask& task) override {
    return std::make_unique<HostConvolver>(task, cores_);
  }

  bool has_executor() const override { return true; }
  Attempt with_executor(const char* /*label*/, FunctionRef<void(Executor&)> work) override {
    work(executor_);
    return {};
  }

  // Problems are shared out almost without loss, but the steps of one wait for memory.
  Estimate estimate(const SolveSize& size) const override {
    constexpr double seconds_of_an_element = 1.5e-6;
    constexpr double elements_for_a_thread = 1 << 14;
    const double threads = executor_.capacity().processors;
    const double speedup =
        size.problems > 1 ? std::min(threads, size.problems)
                          : std::sqrt(std::min(threads, 1 + size.elements / elements_for_a_thread));
    return {size.elements * seconds_of_an_element / speedup};
  }

  bool was_asked_for() const override { return true; }

 private:
  const HostCores cores_;
  HostExecutor executor_;
  const bool must_be_timed_;
};

// FFTW 3, for a program whose own library is older.
class NewerLibrary final : public Way {
 public:
  NewerLibrary() : Way(Processor::cpu, {0, 0, 20e-6, 0, 2}) {}

  std::unique_ptr<Transformer> transformer_for(const Problem& /*problem*/,
                                               const std::string& /*label*/) override {
    return std::make_unique<OnItsPlan>();
  }
  bool serves_only_older_libraries() const override { return true; }
  bool was_asked_for() const override { return true; }

 private:
  struct OnItsPlan final : Transformer {
    bool keeps_bits() const override { return false; }
    Attempt run(TransformCall& call, const std::optional<Budget>& /*budget*/) override {
      call.own_plan.execute(call.arrays);
      Attempt attempt;
      attempt.ran_as = Reason::newer_library;
      attempt.may_have_allocated = false;
      return attempt;
    }
  };
};

}  // namespace fftlift
