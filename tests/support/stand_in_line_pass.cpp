#include <vector>

#include "support/stand_in_work.hpp"
#include "ways/gpu/convolution/line_block.hpp"

namespace fftlift::test {
namespace {

// One thread, going backwards, so that a task which relies on an earlier one gives wrong numbers.
struct BackwardThreads {
  template <class Task>
  static void each(int count, Task task) {
    for (int t = count; t-- > 0;) task(t);
  }
  static void sync() {}
};

template <class Real>
void run_blocks(const LinePass& pass) {
  std::vector<Complex<Real>> shared(pass.shared_bytes() / sizeof(Complex<Real>));
  for (auto block = static_cast<unsigned>(pass.blocks()); block-- > 0;) {
    poison(reinterpret_cast<std::byte*>(shared.data()), pass.shared_bytes());
    LineBlock<Real, BackwardThreads>(pass, block, shared.data()).run();
  }
}

}  // namespace

void host_line_pass(const LinePass& pass) {
  pass.precision == Precision::f64 ? run_blocks<double>(pass) : run_blocks<float>(pass);
}

}  // namespace fftlift::test
