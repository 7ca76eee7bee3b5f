#include "device/sweep.hpp"

namespace fftlift {

void sweep_on_host(const Sweep& sweep) {
  std::visit(
      [](const auto body) {  // A copy, which no store can alias.
        if constexpr (has_sums<decltype(body)>) {
          typename decltype(body)::Totals sums{};
          for (std::int64_t i = 0; i < body.count; ++i) body(i, sums);
          body.finish(sums);
        } else {
          for (std::int64_t i = 0; i < body.count; ++i) body(i);
        }
      },
      sweep.body);
}

}  // namespace fftlift
