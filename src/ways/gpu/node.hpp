// This process among the others on its machine that may want the same GPU.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/settings.hpp"
#include "route/account.hpp"
#include "ways/gpu/board.hpp"

namespace fftlift {

// What a Node asks of the system, once it has to. By default it finds no card and no other process.
struct Surroundings {
  std::function<std::vector<std::string>()> cards = [] { return std::vector<std::string>(); };
  std::function<pid_t()> launcher = [] { return 0; };
  key_t board_key = 0;
};

// Any thread may call.
class Node {
 public:
  Node(const Settings& settings, Surroundings surroundings)
      : settings_(settings), surroundings_(std::move(surroundings)) {}

  // Posts this process's demand and weighs it against the others', unless that was done a moment
  // ago and no fresh answer is asked for. It never waits. `time` is on the clock of now().
  Seat seat(const Account& account, double time, bool afresh);
  // Tells the others that this process is starting the GPU.
  void start(double time);

  // The ranks of this job that would use our card, this one included. The first goes by the
  // launcher alone, and is the same in every run. The second knows what the ranks have posted.
  int ranks_dealt_our_card() const;
  struct Ranks {
    int present = 0;
    int absent = 0;  // They have posted nothing, so they may yet come.
  };
  Ranks ranks_on_our_card(double time);

  // The most that were seen on our card at once, with this one.
  int started_processes() const { return started_; }

  void leave();
  void after_fork_in_child();

 private:
  struct Census {
    std::vector<Claim> claims;  // These are the claims on our card.
    std::size_t ours = 0;
    Ranks ranks;
  };
  void look(const Demand& demand, double time);
  Census take_census(double time);
  int ranks_dealt_one_of(std::size_t visible) const;

  const Settings& settings_;
  const Surroundings surroundings_;

  // This many ranks are dealt to our card. It is 0 until that is known.
  mutable std::atomic<int> ranks_dealt_{0};
  std::atomic<double> next_look_{0};
  std::atomic<bool> is_ours_{true};
  std::atomic<int> sharers_{1};
  std::atomic<int> absent_{0};
  std::atomic<double> share_of_gain_{1};
  std::atomic<int> started_{1};

  std::timed_mutex mutex_;  // It guards all below.
  bool has_joined_ = false;
  std::unique_ptr<Board> board_;  // Null without a card, and after leaving.
  std::size_t visible_cards_ = 0;
  Board::Notice notice_;
  std::optional<double> busy_since_;
};

}  // namespace fftlift
