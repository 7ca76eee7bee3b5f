// Does the calls of its standard input on the basic kernels, and writes their memory. It is built
// for Arm, whose NEON it thus tries under an emulator.
#include <iostream>

#include "kernels/on_lanes.hpp"

int main() {
  using namespace fftlift;
  while (std::cin.peek() != EOF) {
    Problem problem;
    std::array<std::ptrdiff_t, 4> offsets{};
    std::vector<std::byte> memory;
    const auto read = [](void* to, std::size_t bytes) {
      std::cin.read(static_cast<char*>(to), static_cast<std::streamsize>(bytes));
    };
    test::exchange_call(read, problem, offsets, memory);
    const auto at = [&](std::size_t i) {
      return offsets.at(i) > 0 ? memory.data() + offsets.at(i) - 1 : nullptr;
    };
    if (!test::run_on_lanes(problem, {at(0), at(1), at(2), at(3)}, lane_kernels_up_to(128)))
      return 1;
    std::cout.write(reinterpret_cast<char*>(memory.data()),
                    static_cast<std::streamsize>(memory.size()));
  }
}
