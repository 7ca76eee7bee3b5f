#pragma once

#include <optional>

#include "layout/resident.hpp"
#include "ways/gpu/session.hpp"

namespace fftlift {

// Where a call's arrays are, and the program's stream, if it has set one.
struct Residence {
  bool in = false, out = false;  // These say which arrays are on the device.
  void* stream = nullptr;

  explicit operator bool() const { return in || out; }
};

// A transform whose input, output or both are on the device. It is used only in turns of the GPU.
class ResidentTransformer {
 public:
  // `problem` is canonical, and outlives this.
  explicit ResidentTransformer(const Problem& problem) : problem_(problem), footprint_(problem) {}

  // Throws Error, or what the session does.
  void run(GpuSession& session, const Arrays& arrays, const Residence& residence);

 private:
  using Key = std::tuple<Placement, Reach, Reach>;

  const Problem& problem_;
  const Footprint footprint_;
  std::optional<Key> key_;  // It describes the latest arrays.
  Schedule schedule_;
  std::uint64_t serial_ = 0;
};

}  // namespace fftlift
