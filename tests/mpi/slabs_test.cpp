#include <fftw3-mpi.h>
#include <sys/resource.h>

#include <cmath>
#include <cstring>

#include "api/caller.hpp"
#include "base/shared_object.hpp"
#include "base/text_file.hpp"
#include "mpi/ranks.hpp"
#include "support/backend.hpp"
#include "support/random_problem.hpp"

namespace fftlift::test {
namespace {

using Size = std::ptrdiff_t;

class Mpi : public testing::Environment {
  void SetUp() override {
    MPI_Init(nullptr, nullptr);
    fftw_mpi_init();
    fftwf_mpi_init();
  }
  void TearDown() override { MPI_Finalize(); }
};
const auto* const environment = testing::AddGlobalTestEnvironment(new Mpi);

struct Slabs {
  Precision precision;
  Kind kind;
  std::vector<Size> n;
  std::vector<int> r2r_kinds;
  Size howmany;
  std::array<Size, 2> blocks{};
  unsigned flags = FFTW_ESTIMATE;
  int sign = FFTW_FORWARD;
  bool in_place = false;

  bool has(unsigned flag) const { return (flags & flag) != 0; }
  std::vector<Size> stored() const {
    std::vector<Size> sizes = n;
    if (has_half_spectrum(kind)) sizes.back() = sizes.back() / 2 + 1;
    return sizes;
  }
  std::string text() const {
    return name_of(kind) +
           testing::PrintToString(std::tuple(n, howmany, blocks, flags >> 29, in_place, r2r_kinds));
  }
  Size reals_per_point() const { return howmany * (kind == Kind::r2r ? 1 : 2); }
};

// It leaves out what is forwarded because FFTW-MPI is irregular there.
Slabs random_slabs(RandomProblems& random, int ranks) {
  Slabs slabs{random.one_in(3) ? Precision::f32 : Precision::f64,
              static_cast<Kind>(random.between(0, 3)),
              {},
              {},
              random.one_in(3) ? 3 : 1};
  for (int d = random.between(2, 4); d > 0; --d) {
    slabs.r2r_kinds.push_back(random.between(0, 10));
    const bool leading = slabs.n.size() < 2;
    const bool may_be_1 =
        leading ? has_half_spectrum(slabs.kind) : slabs.r2r_kinds.back() != FFTW_REDFT00;
    slabs.n.push_back(random.between(may_be_1 ? 1 : 2, leading ? 14 : 6));
  }
  if (slabs.kind != Kind::r2c && random.one_in(2)) slabs.flags |= FFTW_MPI_TRANSPOSED_IN;
  if (slabs.kind != Kind::c2r && random.one_in(2)) slabs.flags |= FFTW_MPI_TRANSPOSED_OUT;
  for (const std::size_t side : {0U, 1U}) {
    const Size shared =
        slabs.stored()[slabs.has(side == 0 ? FFTW_MPI_TRANSPOSED_IN : FFTW_MPI_TRANSPOSED_OUT) ? 1
                                                                                               : 0];
    if (random.one_in(3))
      slabs.blocks.at(side) = (shared + ranks - 1) / ranks + random.between(0, 3);
  }
  if (slabs.kind == Kind::c2r && !slabs.has(FFTW_MPI_TRANSPOSED_IN))
    slabs.blocks[1] = slabs.blocks[0];
  slabs.sign = random.one_in(2) ? FFTW_FORWARD : FFTW_BACKWARD;
  slabs.in_place = random.one_in(2);
  return slabs;
}

// One transform, through fftlift's names or through FFTW-MPI's own.
template <class Real>
class SlabRun {
 public:
  SlabRun(const Slabs& slabs, bool ours, MPI_Comm comm, unsigned seed)
      : slabs_(slabs), comm_(comm) {
    const bool wide = slabs.precision == Precision::f64;
    prefix_ = wide ? "fftw_" : "fftwf_";
    library_ =
        ours ? RTLD_DEFAULT : dlopen(wide ? "libfftw3_mpi.so.3" : "libfftw3f_mpi.so.3", RTLD_NOW);
    Size room = 0;
    own_reals(FFTW_MPI_TRANSPOSED_IN, slabs.blocks[0], room);
    results_ = own_reals(FFTW_MPI_TRANSPOSED_OUT, slabs.blocks[1], room);
    // FFTW's own plans can use more than it asks for, where one rank has all of the data.
    if (!ours) room += 8000;
    in_.resize(static_cast<std::size_t>(room + guard));
    out_ = in_;
    void* const plan = make_plan();
    planned = plan != nullptr;
    if (!planned) return;
    std::minstd_rand random(seed);
    for (Real& value : in_) value = static_cast<Real>(random() % 2001) / 1000 - 1;
    const std::vector<Real> before = in_;
    if (seed % 2 == 0) {
      call<void>("execute", plan);
    } else {
      call<void>("mpi_execute_r2r", plan, in_.data(), result());
    }
    call<void>("destroy_plan", plan);
    const Size kept = slabs.in_place ? room : 0;
    intact = std::equal(before.begin() + kept, before.end(), in_.begin() + kept) &&
             std::all_of(out_.begin() + room, out_.end(), [](Real value) { return value == 0; });
  }

  double error_against(SlabRun& other) {
    const Size row = slabs_.stored().back() * slabs_.reals_per_point();
    double error = 0;
    double size = 1e-30;
    for (Size i = 0; i < results_; ++i) {
      if (slabs_.kind == Kind::c2r && i % row >= slabs_.n.back() * slabs_.howmany) continue;
      error += std::pow(result()[i] - other.result()[i], 2);
      size += std::pow(other.result()[i], 2);
    }
    return std::sqrt(sum_over(comm_, error) / sum_over(comm_, size));
  }

  bool planned = false;
  bool intact = false;  // It says that the input, and what lies beyond the arrays, are unchanged.

 private:
  static constexpr Size guard = 64;

  template <class Result, class... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    return find_symbol<Result (*)(Arguments...)>(library_, prefix_ + name)(arguments...);
  }
  Real* result() { return slabs_.in_place ? in_.data() : out_.data(); }

  Size own_reals(unsigned transposed, Size block, Size& room) const {
    std::vector<Size> n = slabs_.stored();
    if (slabs_.has(transposed)) std::swap(n[0], n[1]);
    Size count = 0;
    Size start = 0;
    const Size points = call<Size>("mpi_local_size_many", static_cast<int>(n.size()), n.data(),
                                   slabs_.howmany, block, comm_, &count, &start);
    room = std::max(room, points * slabs_.reals_per_point() / slabs_.howmany);
    for (std::size_t d = 1; d < n.size(); ++d) count *= n[d];
    return count * slabs_.reals_per_point();
  }

  void* make_plan() {
    const auto plan = [&](const char* name, auto... rest) {
      return call<void*>(name, static_cast<int>(slabs_.n.size()), slabs_.n.data(), slabs_.howmany,
                         slabs_.blocks[0], slabs_.blocks[1], in_.data(), result(), comm_, rest...,
                         slabs_.flags);
    };
    if (slabs_.kind == Kind::c2c) return plan("mpi_plan_many_dft", slabs_.sign);
    if (slabs_.kind == Kind::r2r) return plan("mpi_plan_many_r2r", slabs_.r2r_kinds.data());
    return plan(slabs_.kind == Kind::r2c ? "mpi_plan_many_dft_r2c" : "mpi_plan_many_dft_c2r");
  }

  const Slabs slabs_;
  MPI_Comm comm_;
  std::string prefix_;
  void* library_;
  Size results_ = 0;
  std::vector<Real> in_;
  std::vector<Real> out_;
};

// Returns whether FFTW-MPI has a plan for it.
template <class Real>
bool expect_as_fftw_mpi(const Slabs& slabs, MPI_Comm comm, unsigned seed) {
  const DeviceCalls calls;
  SlabRun<Real> ours(slabs, true, comm, seed);
  const double gpu_calls = sum_over(comm, static_cast<double>(calls.count()));
  SlabRun<Real> theirs(slabs, false, comm, seed);
  EXPECT_EQ(ours.planned, theirs.planned);
  if (!ours.planned || !theirs.planned) return false;
  EXPECT_LT(ours.error_against(theirs), 2 * tolerance(slabs.precision));
  EXPECT_TRUE(ours.intact || slabs.kind == Kind::c2r || slabs.kind == Kind::r2r);
  EXPECT_TRUE(gpu_calls > 0 || slabs.n[0] * slabs.n[1] == 1);
  return true;
}

TEST(Slabs, RandomShapesEqualFftwMpis) {
  RandomProblems random(21);
  int planned = 0;
  for (int trial = 0; trial < (backend() == Backend::gpu ? 120 : 300); ++trial) {
    const int ranks = 1 + trial % world_ranks;
    const Slabs slabs = random_slabs(random, ranks);
    SCOPED_TRACE(std::to_string(ranks) + " ranks: " + slabs.text());
    on_first_ranks(ranks, [&](MPI_Comm comm, int rank) {
      const auto compare = slabs.precision == Precision::f64 ? expect_as_fftw_mpi<double>
                                                             : expect_as_fftw_mpi<float>;
      planned +=
          compare(slabs, comm, static_cast<unsigned>(2 * rank + 2 + trial / world_ranks)) ? 1 : 0;
    });
  }
  EXPECT_GT(sum_over(MPI_COMM_WORLD, planned), 300);
}

int mapped_scratch_of_neighbours() {
  int found = 0;
  LineReader maps("/proc/self/maps");
  for (std::string line; maps.read(line);)
    found += line.find("r--s") != std::string::npos && line.find("fftlift-") != std::string::npos
                 ? 1
                 : 0;
  return found;
}

// With uneven shares too, and with a rank whose limit on files keeps its scratch private.
TEST(Slabs, LargeBlocksAreReadFromTheScratchOfNeighbours) {
  RandomProblems random(22);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  for (int trial = 0; trial < 8; ++trial) {
    const int ranks = world_ranks - trial % 3;
    Slabs slabs = random_slabs(random, ranks);
    slabs.n = {random.between(25, 40), random.between(25, 40), 512};
    slabs.r2r_kinds.resize(3);
    slabs.blocks = {};
    slabs.precision = Precision::f64;
    SCOPED_TRACE(std::to_string(ranks) + " ranks: " + slabs.text());
    on_first_ranks(ranks, [&](MPI_Comm comm, int rank) {
      const rlimit low{200000, usual.rlim_max};
      setrlimit(RLIMIT_FSIZE, trial % 2 == 1 && rank == 1 ? &low : &usual);
      EXPECT_TRUE(expect_as_fftw_mpi<double>(slabs, comm, static_cast<unsigned>(2 * rank + trial)));
      setrlimit(RLIMIT_FSIZE, &usual);
    });
  }

  Complexes data(std::size_t{6} * 36 * 512);
  fftw_plan plan = fftw_mpi_plan_dft_3d(36, 36, 512, as_fftw(data.data()), as_fftw(data.data()),
                                        MPI_COMM_WORLD, FFTW_FORWARD, FFTW_ESTIMATE);
  EXPECT_GE(mapped_scratch_of_neighbours(), 2);
  fftw_destroy_plan(plan);
  EXPECT_EQ(mapped_scratch_of_neighbours(), 0);
}

TEST(Slabs, TheRestIsForwarded) {
  Complexes data(48, 1);
  const DeviceCalls calls;
  std::array<Size, 4> parts{};
  ASSERT_LE(fftw_mpi_local_size_1d(36, MPI_COMM_WORLD, FFTW_FORWARD, FFTW_ESTIMATE, parts.data(),
                                   &parts[1], &parts[2], &parts[3]),
            48);
  fftw_plan line = fftw_mpi_plan_dft_1d(36, as_fftw(data.data()), as_fftw(data.data()),
                                        MPI_COMM_WORLD, FFTW_FORWARD, FFTW_ESTIMATE);
  fftw_execute(line);
  fftw_destroy_plan(line);
  EXPECT_NEAR(data[0].real(), parts[3] == 0 ? 36 : 0, 1e-13);

  std::array<double, world_ranks> row{0, 1, 2, 3, 4, 5};
  fftw_plan transpose = fftw_mpi_plan_transpose(world_ranks, world_ranks, row.data(), row.data(),
                                                MPI_COMM_WORLD, FFTW_ESTIMATE);
  fftw_mpi_execute_r2r(transpose, row.data(), row.data());
  fftw_destroy_plan(transpose);
  EXPECT_EQ(sum_over(MPI_COMM_WORLD, row[5]), 15);
  EXPECT_EQ(row[0], row[5]);
  EXPECT_EQ(calls.count(), 0U);
}

TEST(Slabs, WisdomThatWasGatheredServesLaterPlans) {
  Complexes data(200);
  const auto plan = [&](unsigned flags) {
    return fftw_mpi_plan_dft_2d(13, 12, as_fftw(data.data()), as_fftw(data.data()), MPI_COMM_WORLD,
                                FFTW_FORWARD, flags);
  };
  fftw_forget_wisdom();
  EXPECT_EQ(plan(FFTW_MEASURE | FFTW_WISDOM_ONLY), nullptr);
  fftw_destroy_plan(plan(FFTW_MEASURE));
  fftw_mpi_gather_wisdom(MPI_COMM_WORLD);
  fftw_mpi_broadcast_wisdom(MPI_COMM_WORLD);
  fftw_plan wise = plan(FFTW_MEASURE | FFTW_WISDOM_ONLY);
  ASSERT_NE(wise, nullptr);
  const DeviceCalls calls;
  fftw_execute(wise);
  EXPECT_GT(calls.count(), 0U);
  fftw_destroy_plan(wise);
}

}  // namespace
}  // namespace fftlift::test
