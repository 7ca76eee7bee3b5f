// On a real GPU a stale pin gives wrong numbers here. On the stand-in, the counters show it.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <linux/userfaultfd.h>
#include <malloc.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <complex>
#include <map>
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

struct Region {
  explicit Region(std::size_t length = bytes, int flags = anonymous, int file = -1,
                  void* near = nullptr)
      : size(length), first(map(near, length, flags, file)) {}
  ~Region() { munmap(first, size); }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;

  std::size_t size;
  std::byte* first;
};

// It registers the pages as libfabric's monitor would.
bool another_userfaultfd_can_watch(void* first, std::size_t size) {
  const FileDescriptor events(syscall(SYS_userfaultfd, O_CLOEXEC | 1));
  uffdio_api api{UFFD_API, 0, 0};
  uffdio_register request{
      {AddressRange::of(first, 0).begin, size}, UFFDIO_REGISTER_MODE_MISSING, 0};
  return ioctl(events.number(), UFFDIO_API, &api) == 0 &&
         ioctl(events.number(), UFFDIO_REGISTER, &request) == 0;
}

class Pinning : public testing::Test {
 protected:
  void SetUp() override {
    try {
      const PageWatch allowed([] {});
    } catch (const Error& error) {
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

  void execute(void* in, void* out) const { plan_->execute({in, out}); }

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
    execute(in, out);
    const auto near = [&](const Value& value) {
      return std::abs(value.real() - level) + std::abs(value.imag()) < 1e-9 * level;
    };
    return rig->engine.gpu_calls() > before && near(out[0] / (n + 1.0)) &&
           std::all_of(out + 1, out + n, near);
  }

  // Returns whether the next call is right and goes without staging.
  bool pinned(void* in, void* out) {
    const std::uint64_t before = rig->pinned_calls();
    EXPECT_TRUE(right(in, out));
    return rig->pinned_calls() > before;
  }

  bool gets_pinned(void* in, void* out) {
    int in_a_row = 0;
    for (int call = 0; call < 60 && in_a_row < 3; ++call)
      in_a_row = pinned(in, out) ? in_a_row + 1 : 0;
    return in_a_row == 3;
  }

  void run_until_pinned(Plan& plan, Sample& sample) const {
    const std::uint64_t before = rig->pinned_calls();
    // A pin left by the last sample may cover one array until pinning the other displaces it.
    for (int call = 0; call < 200 && rig->pinned_calls() < before + 3; ++call) {
      sample.restore();
      plan.execute(sample.arrays());
    }
    EXPECT_EQ(rig->pinned_calls(), before + 3) << describe(sample.problem());
    EXPECT_EQ(sample.fault(), "");
  }

  // With no event. On a GPU that takes guard regions, which came with Linux 6.13.
  bool replace_unheard(void* address) const {
    auto* const first =
        static_cast<std::byte*>(address) - AddressRange::of(address, 0).begin % page;
    std::vector<std::byte> before(first, first + page);
    if (backend() == Backend::stand_in) {
      rig->stand_in.stale_page = first;
      rig->stand_in.stale_bytes = before;
      ++rig->stand_in.page_faults;
      return true;
    }
    constexpr int guard_install = 102;
    constexpr int guard_remove = 103;
    if (madvise(first, page, guard_install) != 0) return false;
    madvise(first, page, guard_remove);
    std::copy(before.begin(), before.end(), first);
    return true;
  }

  void cause_a_page_fault() const {
    ++rig->stand_in.page_faults;
    *Region(page).first = std::byte{1};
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
      {"mremap away", [&](std::byte* a) { move(a, Region().first), replace(a, bytes); }},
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
      const Region in;
      const Region out;
      ASSERT_TRUE(gets_pinned(in.first, out.first)) << name;
      if (name == "fork") rig->engine.before_fork(), rig->engine.after_fork(false);
      lose_pages(input ? in.first : out.first);
      EXPECT_FALSE(pinned(in.first, out.first)) << name;
    }
  }
}

TEST_F(Pinning, TheLastCheckFindsAStalePageAndTheCallIsRedone) {
  for (const Problem& problem :
       {dense_problem(Kind::c2c, {n}), dense_problem(Kind::c2c, {n}, 1, true),
        dense_problem(Kind::r2c, {99, 131}, 1, false, Precision::f32),
        dense_problem(Kind::c2r, {90, 201}, 1, true), dense_problem(Kind::c2c, {256}, 1100),
        dense_problem(Kind::r2c, {256}, 2200, true)}) {
    for (const bool input : {true, false}) {
      if (input && !problem.in_place) continue;  // The next test has those.
      start(device_settings());
      Sample sample(problem);
      const PlanPointer plan = rig->plan(sample);
      run_until_pinned(*plan, sample);
      // The old page has a result or other input in it, and lies in the last slice.
      auto* const array = static_cast<std::byte*>(input ? sample.arrays().in : sample.arrays().out);
      std::byte* const late = array + static_cast<std::size_t>(points_of(problem)) *
                                          real_bytes(problem.precision) *
                                          (problem.kind == Kind::c2c ? 2 : 1) * 9 / 10;
      std::fill_n(late - page, 2 * page, std::byte{0});
      if (!replace_unheard(late)) GTEST_SKIP() << "needs guard regions";
      testing::internal::CaptureStderr();
      for (int call = 0; call < 8; ++call)
        EXPECT_EQ(Rig::run(*plan, sample), "") << describe(problem);
      const std::string said = testing::internal::GetCapturedStderr();
      EXPECT_EQ(std::count(said.begin(), said.end(), '\n'), 1) << describe(problem) << input;
      EXPECT_NE(said.find("pages were replaced"), std::string::npos);
      EXPECT_EQ(rig->pinned_calls(), 3U);
      EXPECT_EQ(rig->calls("gpu_failed"), 1U);
    }
  }
}

// The new page is at first the same as the old, and later differs in one number.
TEST_F(Pinning, NoSampleIsNeededToFindAStalePageOfAnInput) {
  for (const int calm_calls : {0, 40}) {
    for (const int calls_between : {0, 3}) {
      start(device_settings());
      const Region in;
      const Region out;
      ASSERT_TRUE(gets_pinned(in.first, out.first));
      for (int call = 0; call < calm_calls; ++call) ASSERT_TRUE(right(in.first, out.first));
      auto* const values = reinterpret_cast<Value*>(in.first);
      std::fill_n(values, n, 0);
      if (!replace_unheard(values + 5000)) GTEST_SKIP() << "needs guard regions";
      for (int call = 0; call < calls_between; ++call) execute(in.first, out.first);
      values[5000] = 7;
      execute(in.first, out.first);
      EXPECT_NEAR(reinterpret_cast<Value*>(out.first)->real(), 7, 1e-12) << calm_calls;
      EXPECT_EQ(rig->calls("gpu_failed"), 1U);
    }
  }
}

TEST_F(Pinning, AnInputInDoubtIsComparedUntilItsPinIsMarkedProvedOrMadeAnew) {
  if (backend() != Backend::stand_in) GTEST_SKIP() << "counts the stand-in's kernels";
  const Region a;
  const Region b;
  const auto is_compared = [&](const Region& in, const Region& out) {
    const int before = rig->stand_in.digests;
    EXPECT_TRUE(pinned(in.first, out.first));
    return rig->stand_in.digests > before;
  };
  ASSERT_TRUE(gets_pinned(a.first, b.first));
  ASSERT_TRUE(gets_pinned(b.first, a.first));
  cause_a_page_fault();
  EXPECT_TRUE(is_compared(a, b));
  EXPECT_FALSE(is_compared(b, a));
  cause_a_page_fault();
  EXPECT_FALSE(is_compared(a, a));
  cause_a_page_fault();
  EXPECT_TRUE(is_compared(a, b));
  for (int call = 0; call < 2; ++call) EXPECT_TRUE(is_compared(a, b));
  EXPECT_FALSE(is_compared(a, b)) << "every page has changed, which proves the pin";

  cause_a_page_fault();
  const int before = rig->stand_in.digests;
  for (int call = 0; call < 60; ++call) EXPECT_TRUE(right(a.first, b.first, false));
  EXPECT_GT(rig->stand_in.digests, before + 6) << "pages that stay the same prove nothing";
  EXPECT_FALSE(is_compared(a, b));
}

// The lost page is the only one that the program leaves as it is for a while.
TEST_F(Pinning, OtherPagesThatChangeDoNotProveALostOne) {
  const Region in;
  const Region out;
  ASSERT_TRUE(gets_pinned(in.first, out.first));
  auto* const values = reinterpret_cast<Value*>(in.first);
  const auto fill_around = [&](double level) {
    std::fill(values, values + 4096, level);
    std::fill(values + 4096 + page / sizeof(Value), values + n, level);
  };
  std::fill_n(values, n, 0);
  if (!replace_unheard(values + 4096)) GTEST_SKIP() << "needs guard regions";
  for (const double level : {1, 2, 3, 4, 5}) {
    fill_around(level);
    execute(in.first, out.first);
  }
  fill_around(0);
  values[4099] = 7;
  execute(in.first, out.first);
  EXPECT_NEAR(reinterpret_cast<Value*>(out.first)->real(), 7, 1e-12);
  EXPECT_EQ(rig->calls("gpu_failed"), 1U);
}

TEST_F(Pinning, PageFaultsBetweenAllCallsLeaveAnInputPinned) {
  Problem embedded = dense_problem(Kind::c2c, {90, 100});
  embedded.dims[0] = {90, 103, 110};
  for (const Problem& problem :
       {embedded, dense_problem(Kind::r2c, {99, 131}, 1, false, Precision::f32),
        dense_problem(Kind::c2r, {90, 201}), dense_problem(Kind::c2c, {256}, 1100),
        dense_problem(Kind::r2c, {255}, 5001, false, Precision::f32)}) {
    start(device_settings());
    Sample sample(problem);
    const PlanPointer plan = rig->plan(sample);
    run_until_pinned(*plan, sample);
    for (int call = 0; call < 4; ++call) {
      cause_a_page_fault();
      EXPECT_EQ(Rig::run(*plan, sample), "") << describe(problem);
    }
    EXPECT_EQ(rig->pinned_calls(), 7U) << describe(problem);
    EXPECT_EQ(rig->calls("gpu_failed"), 0U);
  }
}

TEST_F(Pinning, TheLastCheckNeverWritesToTheInput) {
  const Region in;
  const Region out(bytes, anonymous | MAP_NORESERVE);
  ASSERT_TRUE(gets_pinned(in.first, out.first));
  mprotect(in.first, bytes, PROT_READ);
  const std::uint64_t before = rig->pinned_calls();
  EXPECT_TRUE(right(in.first, out.first, false));
  EXPECT_GT(rig->pinned_calls(), before);
}

TEST_F(Pinning, ANeighboursPinDoesNotReviveOneThatWasReplaced) {
  const Region room(2 * bytes);
  ASSERT_TRUE(gets_pinned(room.first, room.first));
  const int segment = shmget(IPC_PRIVATE, bytes, 0600);
  shmdt(shmat(segment, room.first, SHM_REMAP));
  shmctl(segment, IPC_RMID, nullptr);
  map(room.first, bytes, anonymous | MAP_FIXED);
  ASSERT_TRUE(gets_pinned(room.first + bytes, room.first + bytes));
  EXPECT_FALSE(pinned(room.first, room.first));
  EXPECT_EQ(rig->calls("gpu_failed"), 0U);
}

TEST_F(Pinning, AReserveCanBeCommittedAndTheWholeMoved) {
  Region room(4 * bytes);
  mprotect(room.first + bytes, 3 * bytes, PROT_NONE);
  ASSERT_TRUE(gets_pinned(room.first, room.first));
  mprotect(room.first, room.size, PROT_READ | PROT_WRITE);
  Region target(8 * bytes);
  ASSERT_EQ(mremap(room.first, room.size, target.size, MREMAP_MAYMOVE | MREMAP_FIXED, target.first),
            target.first);
  room.size = 0;
  EXPECT_TRUE(right(target.first, target.first));
}

TEST_F(Pinning, AnotherUserfaultfdCanHaveWhatNoPinNeeds) {
  Region room(3 * bytes);
  ASSERT_TRUE(gets_pinned(room.first + 2 * bytes, room.first + 2 * bytes));
  EXPECT_FALSE(another_userfaultfd_can_watch(room.first, bytes));
  munmap(room.first + 2 * bytes, bytes);
  room.size = 2 * bytes;
  EXPECT_TRUE(another_userfaultfd_can_watch(room.first, bytes));

  auto* const heap = static_cast<std::byte*>(sbrk(3 * bytes));
  ASSERT_TRUE(gets_pinned(heap + 2 * bytes, heap + 2 * bytes));
  EXPECT_TRUE(
      another_userfaultfd_can_watch(heap + page - AddressRange::of(heap, 0).begin % page, bytes));
}

TEST_F(Pinning, NothingIsPinnedWhereLibfabricWantsUserfaultfd) {
  const Region array;
  setenv("FI_MR_CACHE_MONITOR", "userfaultfd", 1);
  EXPECT_FALSE(gets_pinned(array.first, array.first));
  unsetenv("FI_MR_CACHE_MONITOR");
  EXPECT_TRUE(rig->has_note("libfabric"));
}

TEST_F(Pinning, AForkedChildHasItsOwnCopyOfAPinnedArray) {
  const Region array;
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
  const Region room(3 * bytes, anonymous, -1, Region().first - 16384 * mebibyte);
  std::byte* const array = room.first + bytes;
  PageWatch watch([] {});
  const AddressRange pages = AddressRange::of(array, bytes);
  for (int round = 0; round < 300; ++round) {
    array[0] = std::byte{1};
    ASSERT_TRUE(watch.watch(0, pages, {{pages}, pages}));
    std::thread unmapper([&] { syscall(SYS_munmap, array, bytes); });
    while (syscall(SYS_mmap, array, bytes, PROT_READ | PROT_WRITE, anonymous | MAP_FIXED_NOREPLACE,
                   -1, 0) == -1) {
    }
    array[0] = std::byte{2};
    watch.watch(1, pages,
                {{pages}, pages});  // As a new pin nearby would, this registers the new mapping.
    EXPECT_NE(watch.verdict(0), PageWatch::Verdict::unchanged);
    unmapper.join();
  }
}

TEST_F(Pinning, ThreadsMayFreeWhileOthersTransform) {
  std::atomic<bool> done{false};
  std::array<std::thread, 4> threads;
  std::thread freeing([&] {
    while (!done) {
      const Region other;
      other.first[0] = std::byte{1};
      madvise(other.first, bytes, MADV_DONTNEED);
    }
  });
  const int rounds = backend() == Backend::gpu ? 150 : 4;
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int round = 0; round < rounds; ++round) {
        const Region array(bytes + 32 * page);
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
    const Region array(bytes, sharing, file.number());
    EXPECT_FALSE(gets_pinned(array.first, array.first));
  }
  EXPECT_TRUE(rig->has_note("shared, read-only or from a file"));

  const Region in;
  const Region out;
  ASSERT_TRUE(right(in.first, out.first));
  mprotect(in.first, bytes, PROT_READ);
  for (int call = 0; call < 20; ++call) ASSERT_TRUE(right(in.first, out.first, false));
}

TEST_F(Pinning, AnArrayMayOverlapAPinInPart) {
  const Region room(3 * bytes);
  for (const std::size_t offset : {bytes, bytes + 16, bytes - 2048, bytes + bytes / 2, 16UL}) {
    EXPECT_TRUE(gets_pinned(room.first + offset, room.first + offset)) << offset;
  }
}

// A heap that grows while it is watched is such a case.
TEST_F(Pinning, AnArrayMaySpanSeveralMappings) {
  const Region array;
  ASSERT_EQ(madvise(array.first + bytes / 2, bytes / 2, MADV_DONTDUMP), 0);
  ASSERT_TRUE(gets_pinned(array.first, array.first));
  madvise(array.first + bytes - page, page, MADV_DONTNEED);
  EXPECT_FALSE(pinned(array.first, array.first));
}

TEST_F(Pinning, TheProgramCanStillGrowItsMapping) {
  Region room(2 * bytes);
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
    const std::array<Region, 8> arrays{Region(), Region(), Region(), Region(),
                                       Region(), Region(), Region(), Region()};
    for (const Region& array : arrays) {
      ASSERT_TRUE(gets_pinned(array.first, array.first));
      ASSERT_LE(rig->stand_in.pinned_bytes, cap);
    }
  }
  constexpr std::size_t kept = cap / 4 + cap / 64;  // The rings and the last check's list stay.
  for (int wait = 0; wait < 10000 && rig->stand_in.pinned_bytes > kept; ++wait) usleep(1000);
  EXPECT_LE(rig->stand_in.pinned_bytes, kept);
}

TEST_F(Pinning, NothingIsPinnedWhenSwitchedOffOrBesideTheProgramsOwnCuda) {
  const Region array;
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
    run_until_pinned(*rig->plan(sample), sample);
  }
}

}  // namespace
}  // namespace fftlift::test
