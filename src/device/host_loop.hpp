#pragma once

#include "device/sums.hpp"

namespace fftlift {

// The body is a copy, which no store can alias.
template <class Body>
[[gnu::flatten]] void loop_on_host(const Body body) {
  if constexpr (has_sums<Body>) {
    typename Body::Totals sums{};
    for (std::int64_t i = 0; i < body.count; ++i) body(i, sums);
    body.finish(sums);
  } else {
    for (std::int64_t i = 0; i < body.count; ++i) body(i);
  }
}

}  // namespace fftlift
