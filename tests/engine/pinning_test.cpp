// On a real GPU a stale pin gives wrong numbers here. On the stand-in, the counters show it.
#include <gtest/gtest.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <complex>
#include <map>
#include <system_error>
#include <thread>

#include "engine/rig.hpp"
#include "support/backend.hpp"

namespace fftlift::test {
namespace {

using Value = std::complex<double>;
constexpr int n = 16384;
constexpr std::size_t bytes = n * sizeof(Value);
constexpr std::size_t page = 4096;
constexpr int anonymous = MAP_PRIVATE | MAP_ANONYMOUS;

std::byte* map(void* at, std::size_t size, int flags = anonymous, int file = -1) {
  return static_cast<std::byte*>(mmap(at, size, PROT_READ | PROT_WRITE, flags, file, 0));
}

struct Mapping {
  explicit Mapping(std::size_t length = bytes, int flags = anonymous, int file = -1,
                   void* near = nullptr)
      : size(length), first(map(near, length, flags, file)) {}
  ~Mapping() { munmap(first, size); }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  std::size_t size;
  std::byte* first;
};

class Pinning : public testing::Test {
 protected:
  void SetUp() override {
    try {
      const PageWatch allowed([] {});
    } catch (const std::system_error& error) {
      GTEST_SKIP() << error.what();
    }
    start(device_settings());
  }

  void start(const Settings& settings) {
    plan_.reset();
    rig = std::make_unique<Rig>(settings);
    plan_ = rig->engine.planner(Precision::f64)
                .plan(dense_problem(Kind::c2c, {n}, 1, true), {}, flag::estimate);
  }

  // A constant that is new on each call, plus an impulse. Any stale page shows in the spectrum.
  bool right(void* input, void* output, bool write_input = true) {
    auto* const in = static_cast<Value*>(input);
    auto* const out = static_cast<Value*>(output);
    if (write_input) {
      std::fill_n(in, n, ++level_);
      in[0] *= 2;
    }
    const double level = in[1].real();
    const std::uint64_t before = rig->engine.gpu_calls();
    plan_->execute({in, out});
    const auto near = [&](const Value& value) {
      return std::abs(value.real() - level) + std::abs(value.imag()) < 1e-9 * level;
    };
    return rig->engine.gpu_calls() > before && near(out[0] / (n + 1.0)) &&
           std::all_of(out + 1, out + n, near);
  }

  // Whether the next call is right and goes without staging.
  bool pinned(void* in, void* out) {
    const std::uint64_t before = rig->pinned_calls();
    EXPECT_TRUE(right(in, out));
    return rig->pinned_calls() > before;
  }

  bool gets_pinned(void* in, void* out) {
    for (int call = 0; call < 40; ++call) {
      if (pinned(in, out)) return pinned(in, out) && pinned(in, out);
    }
    return false;
  }

  std::unique_ptr<Rig> rig;

 private:
  PlanPointer plan_;
  std::atomic<int> level_{0};
};

TEST_F(Pinning, EveryKindOfOrdinaryArrayIsPinnedWhenItComesBack) {
  static std::array<Value, 2UL * n> in_bss;
  std::array<Value, n> on_stack;
  std::vector<Value> on_heap(n);
  EXPECT_FALSE(pinned(on_heap.data(), on_stack.data()));
  EXPECT_TRUE(gets_pinned(on_heap.data(), on_stack.data()));
  EXPECT_TRUE(gets_pinned(in_bss.data(), &in_bss[n]));
  EXPECT_TRUE(gets_pinned(&in_bss[n], &in_bss[n]));
  if (backend() == Backend::stand_in) {
    EXPECT_GT(rig->stand_in.replays, 0);
  }
}

TEST_F(Pinning, NoWayOfLosingPagesGoesUnnoticed) {
  const auto replace = [](std::byte* at, std::size_t size) {
    map(at, size, anonymous | MAP_FIXED);
  };
  const auto move = [](std::byte* from, std::byte* to) {
    mremap(from, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, to);
  };
  const std::map<std::string, std::function<void(std::byte*)>> ways{
      {"munmap", [&](std::byte* a) { munmap(a, bytes), replace(a, bytes); }},
      {"munmap of one page",
       [&](std::byte* a) { munmap(a + 9 * page, page), replace(a + 9 * page, page); }},
      {"mmap over it", [&](std::byte* a) { replace(a, bytes); }},
      {"mremap away", [&](std::byte* a) { move(a, Mapping().first), replace(a, bytes); }},
      {"mremap onto it", [&](std::byte* a) { move(map(nullptr, bytes), a); }},
      {"mremap shorter",
       [&](std::byte* a) { mremap(a, bytes, page, 0), replace(a + page, bytes - page); }},
      {"MADV_DONTNEED", [](std::byte* a) { madvise(a + bytes - page, page, MADV_DONTNEED); }},
      {"MADV_FREE", [](std::byte* a) { madvise(a, bytes, MADV_FREE); }},
      {"shmat over it",
       [](std::byte* a) {
         const int segment = shmget(IPC_PRIVATE, page, 0600);
         shmat(segment, a + 5 * page, SHM_REMAP);
         shmctl(segment, IPC_RMID, nullptr);
       }},
      {"fork", [](std::byte*) {
         if (fork() == 0) _exit(0);
         wait(nullptr);
       }}};
  for (const auto& [name, lose_pages] : ways) {
    for (const bool input : {true, false}) {
      start(device_settings());
      const Mapping in;
      const Mapping out;
      ASSERT_TRUE(gets_pinned(in.first, out.first)) << name;
      if (name == "fork") rig->engine.before_fork(), rig->engine.after_fork(false);
      lose_pages(input ? in.first : out.first);
      EXPECT_FALSE(pinned(in.first, out.first)) << name;
    }
  }
}

TEST_F(Pinning, AForkedChildHasItsOwnCopyOfAPinnedArray) {
  const Mapping array;
  ASSERT_TRUE(gets_pinned(array.first, array.first));
  std::byte& middle = array.first[bytes / 2];
  middle = std::byte{1};
  if (fork() == 0) _exit(std::exchange(middle, std::byte{2}) == std::byte{1} ? 0 : 1);
  int status = 1;
  wait(&status);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(middle, std::byte{1});
  EXPECT_TRUE(right(array.first, array.first));
}

TEST_F(Pinning, AHeapThatShrinksAndGrowsAgainIsNoticed) {
  constexpr auto size = static_cast<std::intptr_t>(bytes + page);
  void* const array = sbrk(size);
  void* const end = sbrk(0);
  ASSERT_TRUE(gets_pinned(array, array));
  if (sbrk(0) != end) GTEST_SKIP() << "malloc has built on top";
  sbrk(-size);
  ASSERT_EQ(sbrk(size), array);
  EXPECT_FALSE(pinned(array, array));
}

TEST_F(Pinning, MallocMayHandTheAddressOutAgainAndAgain) {
  for (int round = 0; round < 12; ++round) {
    {
      std::vector<Value> array(round % 2 == 0 ? n : 40 * mebibyte / sizeof(Value));
      for (int call = 0; call < 14; ++call) ASSERT_TRUE(right(array.data(), array.data()));
    }
    malloc_trim(0);
  }
  EXPECT_GT(rig->pinned_calls(), 0U);
}

// One thread's munmap has not returned when another maps the same address and transforms it.
TEST_F(Pinning, AnAddressTakenInTheMiddleOfAnUnmapIsNotMistaken) {
  // Linux fills the highest hole first, so one far down is not taken by a thread's runtime.
  const Mapping room(3 * bytes, anonymous, -1, Mapping().first - 16384 * mebibyte);
  std::byte* const array = room.first + bytes;
  PageWatch watch([] {});
  const AddressRange pages = AddressRange::of(array, bytes);
  for (int round = 0; round < 300; ++round) {
    array[0] = std::byte{1};
    ASSERT_TRUE(watch.watch(0, pages, {pages}));
    std::thread unmapper([&] { syscall(SYS_munmap, array, bytes); });
    while (syscall(SYS_mmap, array, bytes, PROT_READ | PROT_WRITE, anonymous | MAP_FIXED_NOREPLACE,
                   -1, 0) == -1) {
    }
    array[0] = std::byte{2};
    watch.watch(1, pages, {pages});  // As a new pin nearby would, this registers the new mapping.
    EXPECT_NE(watch.verdict(0), PageWatch::Verdict::unchanged);
    unmapper.join();
  }
}

TEST_F(Pinning, ThreadsMayFreeWhileOthersTransform) {
  std::atomic<bool> done{false};
  std::array<std::thread, 4> threads;
  std::thread freeing([&] {
    while (!done) {
      const Mapping other;
      other.first[0] = std::byte{1};
      madvise(other.first, bytes, MADV_DONTNEED);
    }
  });
  const int rounds = backend() == Backend::gpu ? 150 : 4;
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int round = 0; round < rounds; ++round) {
        const Mapping array(bytes + 32 * page);
        std::byte* const first = array.first + static_cast<std::size_t>(round % 32) * page;
        for (int call = 0; call < 30; ++call) ASSERT_TRUE(right(first, first));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  done = true;
  freeing.join();
  EXPECT_GT(rig->pinned_calls(), 0U);
}

TEST_F(Pinning, MemoryThatCannotBeWatchedIsStagedAndTheReportSaysSo) {
  const FileDescriptor file(memfd_create("array", 0));
  ASSERT_EQ(ftruncate(file.number(), bytes), 0);
  for (const int sharing : {MAP_SHARED, MAP_PRIVATE}) {
    const Mapping array(bytes, sharing, file.number());
    EXPECT_FALSE(gets_pinned(array.first, array.first));
  }
  EXPECT_TRUE(rig->has_note("shared, read-only or from a file"));

  const Mapping in;
  const Mapping out;
  ASSERT_TRUE(right(in.first, out.first));
  mprotect(in.first, bytes, PROT_READ);
  for (int call = 0; call < 20; ++call) ASSERT_TRUE(right(in.first, out.first, false));
}

TEST_F(Pinning, AnArrayMayOverlapAPinInPart) {
  const Mapping room(3 * bytes);
  for (const std::size_t offset : {bytes, bytes + 16, bytes - 2048, bytes + bytes / 2, 16UL}) {
    EXPECT_TRUE(gets_pinned(room.first + offset, room.first + offset)) << offset;
  }
}

// A heap that grows while it is watched is such a case.
TEST_F(Pinning, AnArrayMaySpanSeveralMappings) {
  const Mapping array;
  ASSERT_EQ(madvise(array.first + bytes / 2, bytes / 2, MADV_DONTDUMP), 0);
  ASSERT_TRUE(gets_pinned(array.first, array.first));
  madvise(array.first + bytes - page, page, MADV_DONTNEED);
  EXPECT_FALSE(pinned(array.first, array.first));
}

TEST_F(Pinning, TheProgramCanStillGrowItsMapping) {
  Mapping room(2 * bytes);
  ASSERT_TRUE(gets_pinned(room.first + page, room.first + page));
  void* const grown = mremap(room.first, room.size, 4 * bytes, MREMAP_MAYMOVE);
  ASSERT_NE(grown, MAP_FAILED);
  room.first = static_cast<std::byte*>(grown);
  room.size = 4 * bytes;
  EXPECT_TRUE(right(room.first + page, room.first + page));
}

TEST_F(Pinning, PinsStayUnderTheCapAndGoWithTheirPages) {
  FFTLIFT_STAND_IN_ONLY();
  constexpr std::size_t cap = 2 * mebibyte;
  start(device_settings(cap));
  {
    const std::array<Mapping, 8> arrays{Mapping(), Mapping(), Mapping(), Mapping(),
                                        Mapping(), Mapping(), Mapping(), Mapping()};
    for (const Mapping& array : arrays) {
      ASSERT_TRUE(gets_pinned(array.first, array.first));
      ASSERT_LE(rig->stand_in.pinned_bytes, cap);
    }
  }
  for (int wait = 0; wait < 10000 && rig->stand_in.pinned_bytes > cap / 4; ++wait) usleep(1000);
  EXPECT_EQ(rig->stand_in.pinned_bytes, cap / 4);  // The rings.
}

TEST_F(Pinning, NothingIsPinnedWhenSwitchedOffOrBesideTheProgramsOwnCuda) {
  const Mapping array;
  if (backend() == Backend::stand_in) {
    ASSERT_TRUE(gets_pinned(array.first, array.first));
    rig->stand_in.used_by_program = true;
    EXPECT_FALSE(gets_pinned(array.first, array.first));
    EXPECT_TRUE(rig->has_note("uses CUDA itself"));
  }
  Settings settings = device_settings();
  settings.pin = false;
  start(settings);
  EXPECT_FALSE(gets_pinned(array.first, array.first));
}

TEST_F(Pinning, PaddedRowsAndBatchesCrossDirectlyAndLeaveTheirGaps) {
  Problem embedded = dense_problem(Kind::c2c, {90, 100});
  embedded.dims[0] = {90, 103, 110};
  for (const Problem& problem :
       {embedded, dense_problem(Kind::r2c, {99, 101}, 1, false, Precision::f32),
        dense_problem(Kind::r2c, {90, 200}, 1, true),
        dense_problem(Kind::c2r, {90, 201}, 1, true, Precision::f32),
        dense_problem(Kind::r2c, {255}, 1500), dense_problem(Kind::c2r, {256}, 1500, true)}) {
    Sample sample(problem);
    const std::uint64_t before = rig->pinned_calls();
    // A pin left by the last sample may cover one array until pinning the other displaces it.
    for (int call = 0; call < 40 && rig->pinned_calls() < before + 3; ++call)
      ASSERT_EQ(rig->run(sample), "");
    EXPECT_EQ(rig->pinned_calls(), before + 3) << describe(problem);
  }
}

}  // namespace
}  // namespace fftlift::test
