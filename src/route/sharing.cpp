#include "route/sharing.hpp"

#include <map>
#include <numeric>
#include <tuple>

namespace fftlift {
namespace {

struct Outlook {
  double total_gain = 0;  // So many seconds of a core are saved in each second.
  Seat seat;
};

Outlook outlook_with(const std::vector<Claim>& claims, std::size_t ours, int sharers) {
  std::vector<double> gains;
  gains.reserve(claims.size());
  for (const Claim& claim : claims) gains.push_back(claim.each_second.forgone_with(sharers));
  std::vector<std::size_t> order(claims.size());
  std::iota(order.begin(), order.end(), 0);
  std::nth_element(order.begin(), order.begin() + sharers - 1, order.end(),
                   [&](std::size_t a, std::size_t b) {
                     return std::tie(claims[a].has_started, gains[a], b) >
                            std::tie(claims[b].has_started, gains[b], a);
                   });

  struct Job {
    int ranks = 0;
    double slowest_before = 0;
    double slowest_after = 0;

    double gain() const { return slowest_before - slowest_after; }
  };
  std::map<std::uint64_t, Job> jobs;
  Outlook outlook{0, {false, sharers}};
  for (std::size_t place = 0; place < order.size(); ++place) {
    const std::size_t index = order[place];
    const bool is_seated = place < static_cast<std::size_t>(sharers);
    const double busy = claims[index].each_second.busy;
    Job& job = jobs[claims[index].job];
    ++job.ranks;
    job.slowest_before = std::max(job.slowest_before, busy);
    job.slowest_after = std::max(job.slowest_after, busy - (is_seated ? gains[index] : 0));
    outlook.seat.is_ours |= is_seated && index == ours;
  }
  for (const auto& [name, job] : jobs) outlook.total_gain += job.ranks * job.gain();
  if (gains[ours] > 0)
    outlook.seat.share_of_gain = std::min(1.0, jobs[claims[ours].job].gain() / gains[ours]);
  return outlook;
}

}  // namespace

double Demand::forgone_with(int sharers) const {
  for (std::size_t level = 0; level < levels; ++level) {
    const int at = 1 << level;
    if (sharers >= 2 * at) continue;
    const double next = level + 1 < levels ? forgone.at(level + 1) : 0;
    return forgone.at(level) + (next - forgone.at(level)) * (sharers - at) / at;
  }
  return 0;
}

Seat seat_among(const std::vector<Claim>& claims, std::size_t ours) {
  const auto started = std::count_if(claims.begin(), claims.end(),
                                     [](const Claim& claim) { return claim.has_started; });
  Outlook best = outlook_with(claims, ours, std::max(1, static_cast<int>(started)));
  const int most = std::min(static_cast<int>(claims.size()), 1 << Demand::levels);
  for (int sharers = best.seat.sharers + 1; sharers <= most; ++sharers) {
    const Outlook next = outlook_with(claims, ours, sharers);
    // More sharers cost more to start, so a tie goes to the fewer.
    if (is_faster(best.total_gain, next.total_gain)) best = next;
  }
  return best.seat;
}

}  // namespace fftlift
