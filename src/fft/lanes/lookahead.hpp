// Asks for the next block's memory at an even pace, while the present block is transformed. The
// processor would fetch nothing during the arithmetic, and then wait for all of it at once.
#pragma once

#include "base/host_device.hpp"
#include "fft/line_steps.hpp"

namespace fftlift {
namespace {  // NOLINT(*-unnamed-namespace*,google-build-namespaces)

// Apart, so that it takes no registers from the loops that call it.
[[gnu::noinline]] inline void fetch_rows(Lookahead& ahead) {
  Lookahead::Rows& rows = ahead.now;
  while (ahead.credit >= 0) {
    for (std::ptrdiff_t byte = 0; byte < rows.bytes; byte += 64)
      __builtin_prefetch(reinterpret_cast<const void*>(rows.first + byte), 0, 2);  // NOLINT(*-int-to-ptr)
    rows.first += rows.pitch;
    ahead.credit -= rows.bytes * ahead.pace;
    if (--rows.count > 0) continue;
    rows = ahead.then;
    ahead.then.count = 0;
    if (rows.count == 0) ahead.credit = Lookahead::never;
  }
}

// For a loop that goes through so many bytes of a buffer.
FFTLIFT_INLINE void keep_ahead(Lookahead& ahead, std::ptrdiff_t bytes) {
  if (__builtin_expect((ahead.credit += bytes) >= 0, 0)) fetch_rows(ahead);
}

}  // namespace
}  // namespace fftlift
