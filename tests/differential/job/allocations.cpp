// Jobs that allocate their arrays for each transform, and other memory in awkward ways.
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <cstring>
#include <functional>
#include <memory>
#include <mutex>
#include <random>
#include <thread>
#include <vector>

#include "base/numbers.hpp"
#include "base/text_file.hpp"
#include "callers/caller.hpp"
#include "differential/job/planes.hpp"

namespace fftlift::test {
namespace {

using Block = std::unique_ptr<void, void (*)(void*)>;

std::size_t largest_array = 0;
std::mutex planner;

Block touched(std::size_t bytes) {
  Block block(std::malloc(bytes), [](void* first) { std::free(first); });
  require(block != nullptr, "malloc");
  for (std::size_t at = 0; at < bytes; at += 4096) static_cast<volatile char*>(block.get())[at] = 1;
  return block;
}

// As CONTACT does: four arrays for each call, of which two are transformed. The spectrum of an
// impulse is flat, and no value of an earlier call may be left in it.
void transform_new_arrays(int rows, int columns, int calls) {
  const auto count = static_cast<std::size_t>(rows) * static_cast<std::size_t>(columns);
  for (int call = 1; call <= calls; ++call) {
    const std::size_t bytes = count * sizeof(Value);
    const std::array<Block, 4> arrays{touched(bytes), touched(bytes), touched(bytes),
                                      touched(bytes)};
    auto* const in = static_cast<Value*>(arrays[0].get());
    auto* const out = static_cast<Value*>(arrays[3].get());
    std::fill_n(in, count, 0);
    in[0] = call;
    std::unique_lock lock(planner);
    largest_array = std::max(largest_array, bytes);
    Plane plane(rows, columns, in, out);
    lock.unlock();
    plane.transform(in, out);
    require(std::all_of(out, out + count,
                        [&](const Value& value) { return std::norm(value - in[0]) < 1e-20; }),
            "a spectrum");
    lock.lock();
  }
}

void transform_mebibytes(long mebibytes) {
  transform_new_arrays(static_cast<int>(mebibytes) * 256, 256, mebibytes > 16 ? 4 : 12);
}

// Each work array is larger than the hole that the last has left.
void grow(std::vector<Block>& kept, std::size_t first_bytes, std::size_t steps) {
  for (std::size_t step = 0; step < steps; ++step) {
    const Block work = touched(first_bytes + step * mebibyte);
    kept.push_back(touched(100 * kibibyte));
  }
}

void touch_little_of_zeros(std::size_t bytes, int times) {
  for (int time = 0; time < times; ++time) {
    const Block zeros(std::calloc(bytes, 1), [](void* first) { std::free(first); });
    require(zeros != nullptr && static_cast<volatile char*>(zeros.get())[bytes / 2]++ == 0,
            "zeros");
  }
}

std::vector<Block> many(std::size_t count, std::size_t bytes_each) {
  std::vector<Block> blocks;
  blocks.reserve(count);
  while (blocks.size() < count) blocks.push_back(touched(bytes_each));
  return blocks;
}

// Threads that all live to the end, each with an arena of its own. They take steps in turn, so that
// the peak does not depend on their timing.
void in_turns(std::size_t threads, const std::vector<std::function<void()>>& steps,
              const std::function<void()>& at_the_end) {
  std::mutex mutex;
  std::condition_variable changed;
  std::size_t next = 0;
  const auto work = [&](std::size_t thread) {
    std::unique_lock lock(mutex);
    for (;;) {
      changed.wait(lock, [&] { return next % threads == thread || next > steps.size(); });
      if (next > steps.size()) return;
      next < steps.size() ? steps[next]() : at_the_end();
      ++next;
      changed.notify_all();
    }
  };
  std::vector<std::thread> others;
  for (std::size_t thread = 1; thread < threads; ++thread) others.emplace_back(work, thread);
  work(0);
  for (std::thread& thread : others) thread.join();
}

void print_memory() {
  const auto mebibytes = [](const char* key) {
    return std::stod(line_after("/proc/self/status", key)) / kibibyte;
  };
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("array %g\npeak %g\nkept %g\nfaults %ld\n",
              static_cast<double>(largest_array) / mebibyte, mebibytes("VmHWM:"),
              mebibytes("VmRSS:"), usage.ru_minflt);
}

}  // namespace

void mix_allocations(long seed) {
  std::mt19937 random(static_cast<unsigned>(seed));
  const auto up_to = [&](std::size_t most) { return 1 + random() % most; };
  std::vector<Block> kept;
  const auto transforms = [&] {
    const auto rows = static_cast<int>(64 * (3 + up_to(16)));
    transform_new_arrays(rows, static_cast<int>(128 * (1 + up_to(4))),
                         3 + static_cast<int>(up_to(5)));
  };
  const std::vector<std::function<void()>> kinds{
      transforms, transforms, [&] { grow(kept, up_to(24) * mebibyte, up_to(8)); },
      [&] { touch_little_of_zeros(up_to(200) * mebibyte, 3); },
      [&] { many(up_to(600), up_to(120) * kibibyte); },
      [&] { many(up_to(6), up_to(20) * mebibyte); },
      [&] { many(up_to(12), std::max(largest_array, mebibyte)); },
      [&] {
        kept.push_back(
            touched(up_to(2) == 1 ? std::max(largest_array, mebibyte) : up_to(30) * mebibyte));
      },
      [&] { kept.clear(), touched(up_to(150) * mebibyte); },
      // Plans for many sizes, each of which is used once.
      [&] {
        for (auto plans = up_to(40); plans > 0; --plans)
          transform_new_arrays(2, static_cast<int>(up_to(4000)), 1);
      }};
  std::vector<std::function<void()>> steps{transforms};
  while (steps.size() < 14) steps.push_back(kinds[up_to(kinds.size()) - 1]);
  steps.emplace_back([] { transform_new_arrays(1024, 512, 8); });
  in_turns(up_to(6), steps, [] {
    sleep(2);
    print_memory();
  });
}

void grow_between_blocks(long array_mebibytes) {
  transform_mebibytes(array_mebibytes);
  std::vector<Block> kept;
  grow(kept, 33 * mebibyte, 12);
  print_memory();
}

void allocate_zeros(long array_mebibytes) {
  transform_mebibytes(array_mebibytes);
  touch_little_of_zeros(400 * mebibyte, 30);
  print_memory();
}

void take_turns(long array_mebibytes) {
  transform_mebibytes(array_mebibytes);
  in_turns(16, {16, [] { touched(48 * mebibyte); }}, print_memory);
}

void change_phase(long array_mebibytes) {
  transform_mebibytes(array_mebibytes);
  std::vector<Block> phase = many(10, 40 * mebibyte);
  phase.erase(phase.begin(), phase.end() - 1);
  touched(400 * mebibyte);
  print_memory();
}

}  // namespace fftlift::test
