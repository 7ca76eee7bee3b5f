#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/address_range.hpp"
#include "base/lru_cache.hpp"
#include "device/device.hpp"
#include "device/other_users.hpp"
#include "ways/gpu/transfer/job.hpp"
#include "ways/gpu/transfer/page_samples.hpp"
#include "ways/gpu/transfer/page_watch.hpp"
#include "ways/gpu/transfer/pin_trust.hpp"
#include "ways/way.hpp"

namespace fftlift {

// Pins the caller's arrays once they have come back often enough, and never offers a pin whose
// pages the program has given up since. One thread calls at a time.
class PinnedArrays {
 public:
  // Pinning and unpinning cost about as much as staging an array this many times.
  static constexpr std::uint64_t calls_before_pinning = 6;

  struct Listeners {
    // It asks for a call of `release_unsafe`, and is called as PageWatch's `on_loss` is.
    std::function<void()> want_a_look;
    std::function<void(const std::string&)> cannot_pin;  // It is given the reason.
  };

  // With a cap of 0 it pins nothing.
  PinnedArrays(Device& device, std::size_t cap_bytes, Listeners listeners);

  // Pins the job's arrays if that is due, and gives them the pins that they may use.
  Attempt attach_to(TransferJob& job);
  // After such a job has succeeded. `faults` is the count from after the last check has touched the
  // input. Returns false if its result cannot be trusted, and it must be done again.
  bool confirm(const TransferJob& job, std::uint64_t faults);

  // For between calls. Returns whether any pin is left, which will need another look.
  bool release_unsafe();
  void release_all();
  void stop_pinning(const std::string& why);
  // It stops for good, and makes no call to the device.
  void stop_watching() { watch_.reset(); }

 private:
  void release_lost();
  bool may_pin();

  // Counts a call on these bytes, and pins them if that is due. Returns whether the array is on its
  // way to its first pin or has just been pinned, so that this call's time is not typical.
  bool notice(AddressRange array);

  // Pinned pages that hold all of the array, but for less than a page at each end.
  std::optional<AddressRange> find(AddressRange array);

  // Whether the pin that was found for an input, which is only read, may have lost a page.
  bool is_in_doubt(const HostArray& input, Attempt& attempt);

  // Whether all that keeps this array from a pin is that it has not come back often enough.
  bool awaits_return(AddressRange array);

  struct Sighting {
    AddressRange array;
    std::uint64_t calls = 0;
    std::uint64_t calls_needed = calls_before_pinning;
    bool refused = false;
  };
  struct Pin {
    AddressRange pages;
    AddressRange array;  // The pin was made for this array.
    Memory registration;
    std::uint64_t uses = 0;
    std::uint64_t last_use = 0;
    // This is the last job in which all its pages were known to be the array's.
    std::uint64_t good_in_job = 0;
    PinTrust trust{};
    PageSamples samples{};
    std::uint64_t proved_in_job = 0;  // Its pages are the array's if this job's digests agree.
  };

  bool could_pin(AddressRange array) const;
  bool holds_all_of(const Pin& pin, AddressRange array) const;
  Sighting& sighting_of(AddressRange array);
  std::optional<std::size_t> slot_covering(AddressRange array) const;
  void pin(AddressRange array);
  AddressRange clear_of_other_pins(AddressRange pages, AddressRange inner);
  std::size_t make_room(std::size_t bytes);
  void release(std::size_t slot);
  bool start_watching();

  Device& device_;
  const std::size_t cap_bytes_;
  const Listeners listeners_;
  const std::size_t page_bytes_;
  bool pinning_ = cap_bytes_ > 0;
  bool tried_watching_ = false;
  OtherCudaUsers other_users_;
  std::unique_ptr<PageWatch> watch_;
  LruCache<Sighting> sightings_;
  std::array<std::optional<Pin>, PageWatch::slots> pins_;
  std::size_t pinned_bytes_ = 0;
  std::uint64_t clock_ = 0;
  std::uint64_t jobs_ = 0;
};

}  // namespace fftlift
