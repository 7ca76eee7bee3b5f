#include "ways/gpu/node.hpp"

#include <algorithm>
#include <utility>

#include "base/clock.hpp"
#include "base/guest.hpp"

namespace fftlift {
namespace {

// A process with less work than this posts nothing, so a short program never meets the board.
constexpr double least_busy_seconds = 0.01;
constexpr double seconds_between_posts = 0.05;
constexpr double share_for_posts = 0.001;
// For this long, the ranks that have posted nothing are taken to have the same work ahead of them.
constexpr double seconds_to_await_ranks = 2;
constexpr int most_ranks_to_await = 1 << Demand::levels;  // With so many, no one gains.

}  // namespace

Seat Node::seat(const Account& account, double time, bool afresh) {
  if (afresh || (time >= next_look_ && account.busy() >= least_busy_seconds)) {
    const Uninterrupted looking;
    const CallerStateGuard guard;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return {false, sharers_};
    const double began = now();
    try {
      look(account.demand(), time);
    } catch (const std::bad_alloc&) {
      is_ours_ = false;
    }
    const double cost = std::min(now() - began, 1e-3);
    next_look_ = time + std::max(seconds_between_posts, cost / share_for_posts);
  }
  return {is_ours_, sharers_, absent_, share_of_gain_};
}

// Once it has started, a process is judged by the demand that it had until then.
void Node::look(const Demand& demand, double time) {
  if (!busy_since_) busy_since_ = time - std::max(demand.busy, least_busy_seconds);
  const double seconds = std::max(time - *busy_since_, least_busy_seconds);
  if (!notice_.claim.has_started) {
    Demand& each_second = notice_.claim.each_second = demand;
    each_second.busy /= seconds;
    for (double& forgone : each_second.forgone) forgone /= seconds;
  }

  Census census = take_census(time);
  if (seconds < seconds_to_await_ranks) {
    const Claim like_ours{notice_.claim.job, false, census.claims[census.ours].each_second};
    const int awaited = std::min(std::exchange(census.ranks.absent, 0), most_ranks_to_await);
    census.claims.insert(census.claims.end(), static_cast<std::size_t>(awaited), like_ours);
  }
  const Seat seat = seat_among(census.claims, census.ours);
  is_ours_ = seat.is_ours;
  sharers_ = seat.sharers;
  absent_ = census.ranks.absent;
  share_of_gain_ = seat.share_of_gain;
}

void Node::start(double time) {
  const Uninterrupted posting;
  const CallerStateGuard guard;
  const std::lock_guard lock(mutex_);
  notice_.claim.has_started = true;
  try {
    take_census(time);
  } catch (const std::bad_alloc&) {
    next_look_ = 0;
  }
}

Node::Ranks Node::ranks_on_our_card(double time) {
  const std::lock_guard lock(mutex_);
  return take_census(time).ranks;
}

int Node::ranks_dealt_our_card() const {
  if (ranks_dealt_ == 0)
    ranks_dealt_ = settings_.local_ranks > 1 ? ranks_dealt_one_of(surroundings_.cards().size()) : 1;
  return ranks_dealt_;
}

// Ranks take the cards that they see in turn. The launcher may know of more.
int Node::ranks_dealt_one_of(std::size_t visible) const {
  const int cards =
      std::max({1, settings_.local_gpus, settings_.device ? 1 : static_cast<int>(visible)});
  return std::max(1, (settings_.local_ranks - settings_.local_rank % cards + cards - 1) / cards);
}

Node::Census Node::take_census(double time) {
  if (!std::exchange(has_joined_, true)) {
    const std::vector<std::string> cards = surroundings_.cards();
    visible_cards_ = cards.size();
    if (!cards.empty()) {
      const auto index = static_cast<std::size_t>(settings_.device.value_or(settings_.local_rank));
      notice_.card = std::hash<std::string>()(cards[index % cards.size()]);
      notice_.claim.job = static_cast<std::uint64_t>(surroundings_.launcher());
      board_ = std::make_unique<Board>(surroundings_.board_key);
    }
  }
  const Board::Reading reading =
      board_ ? board_->exchange(notice_, time) : Board::Reading{{notice_}};
  Census census;
  int ranks_seen = 0;
  int started = 0;
  for (std::size_t index = 0; index < reading.notices.size(); ++index) {
    const auto& [card, claim] = reading.notices[index];
    const int is_our_rank = claim.job == notice_.claim.job ? 1 : 0;
    ranks_seen += is_our_rank;
    if (card != notice_.card && index != reading.ours) continue;
    if (index == reading.ours) census.ours = census.claims.size();
    census.claims.push_back(claim);
    census.ranks.present += is_our_rank;
    started += claim.has_started ? 1 : 0;
  }
  started_ = std::max<int>(started, started_);
  census.ranks.present = std::max(census.ranks.present, 1);
  census.ranks.absent =
      std::max(0, std::min(settings_.local_ranks - ranks_seen,
                           ranks_dealt_one_of(visible_cards_) - census.ranks.present));
  return census;
}

void Node::leave() {
  const std::unique_lock lock(mutex_, deadline_in(0.1));
  if (!lock) return;
  has_joined_ = true;
  board_.reset();
}

void Node::after_fork_in_child() {
  reset_after_fork(mutex_);
  if (board_) board_->forget();
  board_.reset();
  has_joined_ = false;
  busy_since_.reset();
  notice_ = {};
  next_look_ = 0;
}

}  // namespace fftlift
