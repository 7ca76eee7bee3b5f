#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/error.hpp"
#include "solvers/site.hpp"

namespace fftlift {

struct GpuRefused : std::exception {
  explicit GpuRefused(Reason why) : reason(why) {}
  Reason reason;
};

// Holds a solver's arrays on the GPU or on the CPU. They are made where they are first needed.
template <class Resident>
class Sides {
 public:
  using Make = std::function<std::unique_ptr<Resident>(std::unique_ptr<Site>)>;

  Sides(Engine& engine, const char* label, Make make)
      : engine_(engine), label_(label), make_(std::move(make)) {}
  ~Sides() { leave_gpu(); }
  Sides(const Sides&) = delete;
  Sides& operator=(const Sides&) = delete;

  // Throws GpuRefused.
  void in_turn(bool on_gpu, FunctionRef<void(Resident&)> work) {
    if (!on_gpu) {
      if (!cpu_) cpu_ = make_(make_cpu_site(engine_));
      return work(*cpu_);
    }
    const Attempt attempt = engine_.gpu().run(label_, [&](Lane& lane, Lane::Build) {
      if (!gpu_) gpu_ = make_(make_gpu_site(lane));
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

inline Tally* tally_of_grid(Engine& engine, Operation operation, Precision precision,
                            std::int64_t nx, std::int64_t ny) {
  Tally* const tally = engine.tally_for(
      {precision, Kind::r2c, forward_sign, {{ny, 1, 1}, {nx, 1, 1}}, {}, {}}, operation);
  if (tally != nullptr) tally->count_plan();
  return tally;
}

// A solver's whole call is the GPU's own work.
inline void count_solve(Engine& engine, Tally* tally, Reason reason, double seconds) {
  if (tally != nullptr && means_gpu(reason)) tally->count_split({0, seconds});
  engine.count_call(tally, reason, seconds);
}

}  // namespace fftlift
