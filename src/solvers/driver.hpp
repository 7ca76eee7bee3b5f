#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/error.hpp"
#include "ways/executor.hpp"

namespace fftlift {

struct GpuRefused : std::exception {
  explicit GpuRefused(Reason why) : reason(why) {}
  Reason reason;
};

// Holds a solver's arrays on the GPU or on the CPU. They are made where they are first needed.
template <class Resident>
class Sides {
 public:
  using Make = std::function<std::unique_ptr<Resident>(std::unique_ptr<Executor>)>;

  Sides(Engine& engine, const char* label, Make make)
      : engine_(engine), label_(label), make_(std::move(make)) {}
  ~Sides() { leave_gpu(); }
  Sides(const Sides&) = delete;
  Sides& operator=(const Sides&) = delete;

  // Throws GpuRefused.
  void in_turn(bool on_gpu, FunctionRef<void(Resident&)> work) {
    if (!on_gpu) {
      if (!cpu_) cpu_ = make_(make_cpu_executor(engine_));
      return work(*cpu_);
    }
    const Attempt attempt = engine_.gpu().run(label_, [&](GpuSession& session, GpuSession::Build) {
      if (!gpu_) gpu_ = make_(make_gpu_executor(session));
      work(*gpu_);
      return Attempt{};
    });
    if (attempt.refusal) throw GpuRefused(*attempt.refusal);
    if (!engine_.settings().verify) cpu_.reset();
  }

  // Does the work on the chosen side, and again on the CPU if the GPU refuses. Returns the reason.
  Reason on_first_that_works(Reason chosen, FunctionRef<void(bool on_gpu)> work) {
    try {
      work(means_gpu(chosen));
      return chosen;
    } catch (const GpuRefused& refused) {
      leave_gpu();
      try {
        work(false);
      } catch (const Error& error) {
        if (error.status() != Status::out_of_memory) throw;
        throw Error(error.what() + std::string("; nor can the GPU take it: ") +
                        text_of(refused.reason).explanation,
                    error.status());
      }
      return refused.reason;
    }
  }

 private:
  void leave_gpu() { engine_.gpu().discard(std::move(gpu_)); }

  Engine& engine_;
  const char* const label_;
  const Make make_;
  std::unique_ptr<Resident> cpu_;
  std::unique_ptr<Resident> gpu_;
};

inline Counters* counters_of_grid(Engine& engine, Operation operation, Precision precision,
                                  std::int64_t nx, std::int64_t ny) {
  Counters* const counters = engine.counters_for(
      {precision, Kind::r2c, forward_sign, {{ny, 1, 1}, {nx, 1, 1}}, {}, {}}, operation);
  if (counters != nullptr) counters->count_plan();
  return counters;
}

// A solver's whole call is the GPU's own work.
inline void count_solve(Engine& engine, Counters* counters, Reason reason, double seconds) {
  if (counters != nullptr && means_gpu(reason)) counters->count_split({0, seconds});
  engine.count_call(counters, reason, seconds);
}

}  // namespace fftlift
