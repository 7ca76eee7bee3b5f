// A pin makes copies about twice as fast, but costs several staged calls, and is wasted on an array
// that is freed after one use. So each array is only noticed at first, and is pinned once it has
// come back often enough. A pin that is lost before it has paid makes the next one wait longer.
#include "ways/gpu/transfer/pinned_arrays.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/numbers.hpp"
#include "ways/gpu/transfer/direct.hpp"

namespace fftlift {
namespace {

constexpr std::size_t most_sightings = 1024;
constexpr std::size_t fewest_pages = 4;

// Every page of an array that suits direct copies holds some of its data.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] void touch_pages(AddressRange array,
                                                                       std::size_t page_bytes) {
  for (std::uintptr_t at = array.begin; at < array.end; at = (at | (page_bytes - 1)) + 1)
    static_cast<void>(*reinterpret_cast<const volatile char*>(at));  // NOLINT(*-int-to-ptr)
}

}  // namespace

PinnedArrays::PinnedArrays(Device& device, std::size_t cap_bytes, Listeners listeners)
    : device_(device),
      cap_bytes_(cap_bytes),
      listeners_(std::move(listeners)),
      page_bytes_(static_cast<std::size_t>(getpagesize())) {}

// A pin is seen by all CUDA calls in the process. The program's own copies could fail on it, or get
// stale pages from it.
bool PinnedArrays::may_pin() {
  if (pinning_ && (device_.program_uses_it() || other_users_.are_loaded()))
    stop_pinning("the program uses CUDA itself");
  return pinning_;
}

void PinnedArrays::stop_pinning(const std::string& why) {
  pinning_ = false;
  release_all();
  watch_.reset();
  listeners_.cannot_pin(why);
}

bool PinnedArrays::release_unsafe() {
  if (may_pin()) release_lost();
  return pinned_bytes_ > 0;
}

// A new pin can push out another, so all pinning comes before any look-up.
Attempt PinnedArrays::attach_to(TransferJob& job) {
  Attempt attempt;
  GpuSplit& split = attempt.split.emplace();
  ++jobs_;
  if (job.in.slots || !may_pin()) return attempt;
  const bool in_suits = suits_direct_copies(job.in.runs);
  // The last check needs room for a whole float in each page.
  const bool out_suits =
      suits_direct_copies(job.out.runs) && job.out.range().begin % sizeof(float) == 0;
  const AddressRange in = job.in.range();
  const AddressRange out = job.out.range();
  if (job.overwrites_input) {
    if (!in_suits || !out_suits) return attempt;
    const AddressRange both{std::min(in.begin, out.begin), std::max(in.end, out.end)};
    attempt.atypical = notice(both);
    job.in.pinned = job.out.pinned = find(both);
    split.new_arrays = !job.in.pinned && awaits_return(both);
  } else {
    attempt.atypical = in_suits && notice(in);
    attempt.atypical |= out_suits && notice(out);
    if (in_suits) job.in.pinned = find(in);
    const bool in_doubt = job.in.pinned && is_in_doubt(job.in, attempt);
    if (out_suits) job.out.pinned = find(out);
    // The input's pin may have been released since it was found, as when it holds both arrays.
    if (!slot_covering(in)) job.in.pinned.reset();
    job.doubts_input = in_doubt && job.in.pinned;
    split.new_arrays = (in_suits && !slot_covering(in) && awaits_return(in)) ||
                       (out_suits && !job.out.pinned && awaits_return(out));
  }
  split.pinned = job.in.pinned && job.out.pinned;
  return attempt;
}

bool PinnedArrays::notice(AddressRange array) {
  if (!could_pin(array)) return false;
  if (const auto slot = slot_covering(array); slot && !watch_->known_lost(*slot)) {
    pins_.at(*slot)->last_use = ++clock_;
    return false;
  }
  Sighting& sighting = sighting_of(array);
  if (++sighting.calls < sighting.calls_needed) {
    return sighting.calls > 1 && sighting.calls_needed == calls_before_pinning;
  }
  // Unless this pin pays, the next waits twice as long. So addresses that come back with new pages
  // every time, or that cannot be pinned, cost ever less.
  sighting = {array, 0, 2 * sighting.calls_needed};
  pin(array);
  sighting_of(array).refused = !slot_covering(array);
  return true;
}

bool PinnedArrays::awaits_return(AddressRange array) {
  return could_pin(array) && !sighting_of(array).refused;
}

bool PinnedArrays::could_pin(AddressRange array) const {
  return array.bytes() >= fewest_pages * page_bytes_ && (watch_ || !tried_watching_);
}

std::optional<AddressRange> PinnedArrays::find(AddressRange array) {
  const auto slot = slot_covering(array);
  if (!slot) return std::nullopt;
  const auto verdict = watch_->verdict(*slot);
  if (verdict == PageWatch::Verdict::lost) release(*slot);
  if (verdict != PageWatch::Verdict::unchanged) return std::nullopt;
  Pin& found = *pins_.at(*slot);
  ++found.uses;
  return found.pages;
}

bool PinnedArrays::is_in_doubt(const HostArray& input, Attempt& attempt) {
  const AddressRange array = input.range();
  const std::size_t slot = *slot_covering(array);
  Pin& found = *pins_.at(slot);
  if (found.good_in_job == jobs_ || found.trust.is_calm()) return false;
  const std::uint64_t faults = device_.page_faults();
  const bool may_be_good = found.trust.may_vouch(faults);
  if (may_be_good && !found.trust.needs_touching()) return false;
  if (may_be_good) touch_pages(array, page_bytes_);
  const bool samples = !may_be_good && found.trust.has_seen(faults) && array == found.array &&
                       input.runs.image_bytes() == array.bytes();
  const bool all_changed = samples && found.samples.all_changed(array, page_bytes_);
  if (found.trust.vouches(may_be_good || samples ? device_.page_faults() : faults)) {
    if (holds_all_of(found, array)) found.good_in_job = jobs_;
    return false;
  }
  if (!samples) found.samples.forget();
  if (all_changed && found.trust.calm_calls() > 0) found.proved_in_job = jobs_;
  --found.uses;
  attempt.atypical |= found.trust.calm_calls() > 0;
  // Once the faults have stopped, the next call pins it anew.
  if (const AddressRange whole = found.array;
      found.trust.calm_calls() >= sighting_of(whole).calls_needed) {
    release(slot);
    sighting_of(array).calls = sighting_of(array).calls_needed;
  }
  return true;
}

// A call proves nothing about pages of the pin that lie outside its arrays.
bool PinnedArrays::holds_all_of(const Pin& pin, AddressRange array) const {
  return array.begin < pin.pages.begin + page_bytes_ && array.end > pin.pages.end - page_bytes_;
}

bool PinnedArrays::confirm(const TransferJob& job, std::uint64_t faults) {
  const auto pin_of = [&](const HostArray& array) -> Pin* {
    const auto slot = array.pinned ? slot_covering(array.range()) : std::nullopt;
    return slot ? &*pins_.at(*slot) : nullptr;
  };
  // Counting again would hold up the caller, so it is done only to forgive a first call's faults.
  const auto renew_if = [&](bool is_good, Pin& pin) {
    if (is_good) pin.trust.renew(pin.good_in_job == jobs_ ? device_.page_faults() : faults);
  };
  Pin* const input = job.overwrites_input ? nullptr : pin_of(job.in);
  if (input != nullptr && job.doubts_input) {
    input->samples.confirm();
    input->trust.forgive(device_.page_faults(), input->proved_in_job == jobs_);
  } else if (input != nullptr) {
    input->samples.forget();
    const bool was_calm = input->trust.is_calm();
    if (input->good_in_job != jobs_ && !input->trust.vouches(faults)) {
      // Unless it was calm, the fault came during the call, and the next call may have one too.
      if (!was_calm) input->trust.call_was_done_again();
      return false;
    }
    renew_if(input->good_in_job == jobs_, *input);
  }
  if (Pin* const output = pin_of(job.out))
    renew_if(holds_all_of(*output, job.out.range()), *output);
  return true;
}

PinnedArrays::Sighting& PinnedArrays::sighting_of(AddressRange array) {
  const std::size_t hash = hash_with(0, array.begin, array.end);
  Sighting* const known =
      sightings_.find(hash, [&](const Sighting& s) { return s.array == array; });
  if (known != nullptr) return *known;
  sightings_.trim_to(most_sightings - 1);
  return sightings_.insert(hash, {array}, 1);
}

std::optional<std::size_t> PinnedArrays::slot_covering(AddressRange array) const {
  if (pinned_bytes_ == 0 || array.bytes() < fewest_pages * page_bytes_) return std::nullopt;
  const AddressRange inner{array.begin + page_bytes_ - 1, array.end - page_bytes_ + 1};
  for (std::size_t slot = 0; slot < pins_.size(); ++slot) {
    if (pins_[slot] && pins_[slot]->pages.covers(inner)) return slot;
  }
  return std::nullopt;
}

void PinnedArrays::pin(AddressRange array) {
  if (!start_watching()) return;
  release_lost();
  // An end page is left out if it is in another mapping or another pin.
  const AddressRange inner{round_up(array.begin, page_bytes_),
                           array.end / page_bytes_ * page_bytes_};
  const auto mappings = mappings_under(inner);
  if (mappings.parts.empty())
    return listeners_.cannot_pin("their memory is shared, read-only or from a file");
  const AddressRange pages = clear_of_other_pins(
      {std::max(array.begin / page_bytes_ * page_bytes_, mappings.parts.front().begin),
       std::min(round_up(array.end, page_bytes_), mappings.parts.back().end)},
      inner);
  if (pages.bytes() > cap_bytes_) return listeners_.cannot_pin("pinned memory is capped");

  const std::size_t slot = make_room(pages.bytes());
  // The pages are watched before they are pinned, so that no change can fall between the two.
  if (!watch_->watch(slot, pages, mappings)) {
    return listeners_.cannot_pin("the kernel cannot watch their pages");
  }
  try {
    pins_.at(slot) = Pin{pages, array, device_.pin(pages), 0, ++clock_, jobs_};
    pins_[slot]->trust.renew(device_.page_faults());
    pinned_bytes_ += pages.bytes();
    listeners_.want_a_look();
  } catch (const DeviceError& error) {
    watch_->forget(slot);
    if (error.severity() == DeviceError::Severity::device_lost) throw;
    listeners_.cannot_pin(error.what());
  }
}

// Pins that reach into `inner` are released.
AddressRange PinnedArrays::clear_of_other_pins(AddressRange pages, AddressRange inner) {
  for (std::size_t slot = 0; slot < pins_.size(); ++slot) {
    if (!pins_[slot] || !pins_[slot]->pages.overlaps(pages)) continue;
    if (pins_[slot]->pages.overlaps(inner)) {
      release(slot);
    } else if (pins_[slot]->pages.begin < inner.begin) {
      pages.begin = inner.begin;
    } else {
      pages.end = inner.end;
    }
  }
  return pages;
}

// Releases the pins used longest ago until there is a free slot and room under the cap.
std::size_t PinnedArrays::make_room(std::size_t bytes) {
  const auto age_order = [](const auto& a, const auto& b) {
    return a && (!b || a->last_use < b->last_use);
  };
  for (;;) {
    auto* const free = std::find(pins_.begin(), pins_.end(), std::nullopt);
    if (free != pins_.end() && pinned_bytes_ + bytes <= cap_bytes_) {
      return static_cast<std::size_t>(free - pins_.begin());
    }
    release(static_cast<std::size_t>(std::min_element(pins_.begin(), pins_.end(), age_order) -
                                     pins_.begin()));
  }
}

void PinnedArrays::release(std::size_t slot) {
  const Pin& released = *pins_.at(slot);
  const bool paid = released.uses >= 4 * calls_before_pinning;
  if (paid) sighting_of(released.array) = {released.array};
  pinned_bytes_ -= released.pages.bytes();
  pins_.at(slot).reset();
  watch_->forget(slot);
}

void PinnedArrays::release_lost() {
  for (std::size_t slot = 0; slot < pins_.size(); ++slot) {
    if (pins_[slot] && watch_->known_lost(slot)) release(slot);
  }
}

void PinnedArrays::release_all() {
  for (std::size_t slot = 0; pinned_bytes_ > 0; ++slot) {
    if (pins_.at(slot)) release(slot);
  }
}

bool PinnedArrays::start_watching() {
  if (!std::exchange(tried_watching_, true)) {
    try {
      watch_ = std::make_unique<PageWatch>(listeners_.want_a_look);
    } catch (const Error& error) {
      listeners_.cannot_pin(std::string("their pages cannot be watched (") + error.what() + ")");
    }
  }
  return watch_ != nullptr;
}

}  // namespace fftlift
