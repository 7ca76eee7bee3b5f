// Helper threads that share out a loop with the calling thread, on cores that nothing else wants.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "base/floating_point.hpp"
#include "base/function_ref.hpp"
#include "base/guest.hpp"

namespace fftlift {

// Says how long a loop or a transform over so many points can take.
constexpr Span span_of(std::int64_t points) { return points < 1 << 20 ? Span::brief : Span::open; }

class Crew {
 public:
  // `most_threads` includes the caller. If `insists`, they work whether or not the cores are idle.
  Crew(int most_threads, bool insists);
  ~Crew();
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;

  int most_threads() const { return most_threads_; }
  // Returns the most threads that have been called on at once.
  int peak_threads() const;

  // Whether a shift would get a helper now.
  bool has_room() const;
  // Moves any helpers onto the process's CPU affinity. A shift does that too.
  void follow_process();

  struct State;

  // One caller's hold on the helpers. It has none if another thread holds them or no core is idle.
  class Shift {
   public:
    // Without `arithmetic`, helpers have the default floating-point mode.
    Shift(Crew& crew, std::int64_t useful_threads, Span span = Span::open,
          CallersArithmetic* arithmetic = nullptr);
    ~Shift();
    Shift(const Shift&) = delete;
    Shift& operator=(const Shift&) = delete;

    int threads() const { return threads_; }
    // Calls `piece`, which must not throw, once for each index. `worker` is below `threads()` and
    // `most_threads`, and no two pieces have the same at once. Returns the time that they took,
    // summed over the threads.
    using Piece = FunctionRef<void(std::int64_t index, int worker)>;
    double share_out(std::int64_t count, Piece piece, std::int64_t most_threads = INT64_MAX);

   private:
    std::optional<Uninterrupted> shield_;  // Helpers must not outlast the caller's stack.
    CallersArithmetic* const arithmetic_;
    State* state_ = nullptr;
    int threads_ = 1;
  };

  // The threads stay behind in the parent.
  void forget_threads();

 private:
  const int most_threads_;
  const bool insists_;
  std::shared_ptr<State> state_;
};

// Calls `piece` once for each index, on any threads.
using ShareOut = FunctionRef<void(std::int64_t pieces, Crew::Shift::Piece piece)>;
inline constexpr auto one_by_one = [](std::int64_t pieces, Crew::Shift::Piece piece) {
  for (std::int64_t index = 0; index < pieces; ++index) piece(index, 0);
};

}  // namespace fftlift
