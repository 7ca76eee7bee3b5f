#include "ways/gpu/board.hpp"

#include <sys/mman.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

namespace fftlift {
namespace {

constexpr std::size_t slot_count = 512;
// A process that has posted nothing for this long is doing other work. One that holds a context is
// given longer.
constexpr double seconds_of_a_claim = 10;
constexpr double seconds_of_a_seat = 60;

std::size_t attached_to(int id) {
  shmid_ds status{};
  return shmctl(id, IPC_STAT, &status) == 0 ? status.shm_nattch : 0;
}

}  // namespace

// A change of this layout needs another key.
struct Board::Slot {
  std::atomic<std::uint64_t> token;  // It names the slot's owner, and is 0 in a free slot.
  std::atomic<double> posted_at;
  std::atomic<std::uint64_t> card;
  std::atomic<std::uint64_t> job;
  std::atomic<std::uint32_t> has_started;
  std::atomic<float> busy;
  std::array<std::atomic<float>, Demand::levels> forgone;

  bool is_in_use(double time) const {
    return token != 0 &&
           time - posted_at < (has_started != 0 ? seconds_of_a_seat : seconds_of_a_claim);
  }

  void write(const Notice& notice, double time) {
    card = notice.card;
    job = notice.claim.job;
    has_started = notice.claim.has_started ? 1 : 0;
    busy = static_cast<float>(notice.claim.each_second.busy);
    for (std::size_t level = 0; level < Demand::levels; ++level)
      forgone.at(level) = static_cast<float>(notice.claim.each_second.forgone.at(level));
    posted_at = time;
  }

  Notice read() const {
    Notice notice{card, {job, has_started != 0, {busy}}};
    std::copy(forgone.begin(), forgone.end(), notice.claim.each_second.forgone.begin());
    return notice;
  }
};

key_t Board::usual_key() { return static_cast<key_t>(0x46744c31U ^ (geteuid() << 8U)); }

Board::Board(key_t key) : id_(shmget(key, slot_count * sizeof(Slot), IPC_CREAT | 0600)) {
  shmid_ds status{};
  if (shmctl(id_, IPC_STAT, &status) != 0 || status.shm_perm.cuid != geteuid()) return;
  void* const pages = shmat(id_, nullptr, 0);
  if (pages == MAP_FAILED) return;
  madvise(pages, slot_count * sizeof(Slot), MADV_DONTFORK);  // A child would count as attached.
  slots_ = static_cast<Slot*>(pages);
  getentropy(&token_, sizeof token_);
  token_ |= 1U;
}

Board::~Board() {
  if (slots_ == nullptr) return;
  std::uint64_t ours = token_;
  slots_[our_slot_].token.compare_exchange_strong(ours, 0);
  shmdt(slots_);
  if (attached_to(id_) == 0) shmctl(id_, IPC_RMID, nullptr);
}

// Another process may have taken ours while we were silent.
bool Board::find_slot(double time) {
  if (slots_[our_slot_].token == token_) return true;
  for (std::size_t index = 0; index < slot_count; ++index) {
    Slot& slot = slots_[index];
    std::uint64_t owner = slot.token;
    if (slot.is_in_use(time)) continue;
    // This comes first, so that no one else finds the slot stale once it is ours.
    slot.posted_at = time;
    if (!slot.token.compare_exchange_strong(owner, token_)) continue;
    our_slot_ = index;
    return true;
  }
  return false;
}

Board::Reading Board::exchange(const Notice& ours, double time) {
  if (slots_ == nullptr || !find_slot(time)) return {{ours}};
  slots_[our_slot_].write(ours, time);
  std::vector<std::pair<double, std::size_t>> others;
  for (std::size_t index = 0; index < slot_count; ++index) {
    if (index != our_slot_ && slots_[index].is_in_use(time))
      others.emplace_back(slots_[index].posted_at, index);
  }
  // Processes that were killed have left their notices, which are then the oldest.
  std::sort(others.rbegin(), others.rend());
  others.resize(std::min(others.size(), std::max<std::size_t>(attached_to(id_), 1) - 1));

  std::vector<std::size_t> indices{our_slot_};
  for (const auto& [posted_at, index] : others) indices.push_back(index);
  std::sort(indices.begin(), indices.end());
  Reading reading;
  for (const std::size_t index : indices) {
    if (index == our_slot_) reading.ours = reading.notices.size();
    reading.notices.push_back(slots_[index].read());
  }
  return reading;
}

}  // namespace fftlift
