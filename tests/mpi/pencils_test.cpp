#include "fftlift/pencils.h"

#include <cmath>

#include "api/caller.hpp"
#include "mpi/ranks.hpp"
#include "support/backend.hpp"
#include "support/random_problem.hpp"

namespace fftlift::test {
namespace {

// The reals of a box of a whole array, whose rows have `pitch` points.
template <class Real>
std::vector<Real> box_of(const std::vector<Wide>& whole, std::int64_t pitch, std::int64_t rows,
                         const std::int64_t* start, const std::int64_t* count, bool real) {
  std::vector<Real> box;
  for (std::int64_t z = start[2]; z < start[2] + count[2]; ++z) {
    for (std::int64_t y = start[1]; y < start[1] + count[1]; ++y) {
      for (std::int64_t x = start[0]; x < start[0] + count[0]; ++x) {
        const Wide value = whole[static_cast<std::size_t>((z * rows + y) * pitch + x)];
        box.push_back(static_cast<Real>(value.real()));
        if (!real) box.push_back(static_cast<Real>(value.imag()));
      }
    }
  }
  return box;
}

template <class Real>
double box_error(MPI_Comm comm, const Real* found, const std::vector<Real>& exact, double factor) {
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    error += std::pow(found[i] - factor * exact[i], 2);
    size += std::pow(factor * exact[i], 2);
  }
  return std::sqrt(sum_over(comm, error) / sum_over(comm, size));
}

template <class Real>
void expect_as_oracle(const fftlift_pencils_options& options, MPI_Comm comm, int trial) {
  const auto [nx, ny, nz] = options.n;
  const bool real = options.real != 0;
  std::minstd_rand random(static_cast<unsigned>(trial + 1));
  std::vector<Wide> whole(static_cast<std::size_t>(nx * ny * nz));
  for (Wide& value : whole) value = {random() % 64 - 31.5L, real ? 0 : random() % 64 - 31.5L};
  const auto exact = exact_transform(
      real ? Kind::r2c : Kind::c2c, forward_sign,
      {static_cast<int>(nz), static_cast<int>(ny), static_cast<int>(nx)}, 1, {}, whole);

  fftlift_pencils* pencils = nullptr;
  ASSERT_EQ(fftlift_pencils_create(&pencils, &options, comm), FFTLIFT_OK)
      << fftlift_error_message();
  fftlift_pencils_layout layout{};
  layout.size = sizeof layout;
  fftlift_pencils_layout_of(pencils, &layout);
  const auto field = box_of<Real>(whole, nx, ny, layout.field_start, layout.field_count, real);
  const auto spectrum = box_of<Real>(exact, real ? nx / 2 + 1 : nx, ny, layout.spectrum_start,
                                     layout.spectrum_count, false);
  EXPECT_EQ(sum_over(comm, static_cast<double>(spectrum.size())),
            2.0 * static_cast<double>(exact.size()));

  // In place, or else shifted off the alignment that was planned for, and with a guard behind.
  const bool in_place = !real && trial % 3 == 0;
  std::vector<Real> first = field;
  first.resize(std::max(field.size(), in_place ? spectrum.size() : 0) + 1, 7);
  std::vector<Real> second(spectrum.size() + 2, 7);
  Real* const middle = in_place ? first.data() : second.data() + trial % 2;
  const double most =
      2 * tolerance(options.precision == FFTLIFT_DOUBLE ? Precision::f64 : Precision::f32);
  const DeviceCalls calls;
  EXPECT_EQ(fftlift_pencils_forward(pencils, first.data(), middle), FFTLIFT_OK);
  EXPECT_LT(box_error(comm, middle, spectrum, 1), most);
  EXPECT_TRUE(in_place || std::equal(field.begin(), field.end(), first.begin()));
  const std::vector<Real> before = second;
  EXPECT_EQ(fftlift_pencils_backward(pencils, middle, first.data()), FFTLIFT_OK);
  EXPECT_LT(box_error(comm, first.data(), field, static_cast<double>(whole.size())), most);
  EXPECT_TRUE(second == before && first.back() == 7 && second.back() == 7);
  EXPECT_GT(sum_over(comm, static_cast<double>(calls.count())), 0);
  fftlift_pencils_destroy(pencils);
}

TEST(Pencils, RandomGridsMatchTheOracle) {
  RandomProblems random(22);
  for (int trial = 0; trial < (backend() == Backend::gpu ? 60 : 150); ++trial) {
    const int p = random.between(1, 3);
    const int q = random.between(1, world_ranks / p);
    const fftlift_pencils_options options{
        sizeof options,
        {random.between(2, 12), random.between(p, 9), random.between(q, 9)},
        random.one_in(3) ? 0 : p,
        random.one_in(3) ? 0 : q,
        random.between(0, 1),
        random.between(0, 1),
        random.between(0, 1),
        random.one_in(20) ? 1 : 0};
    SCOPED_TRACE("trial " + std::to_string(trial));
    on_first_ranks(p * q, [&](MPI_Comm comm, int) {
      (options.precision == FFTLIFT_DOUBLE ? expect_as_oracle<double>
                                           : expect_as_oracle<float>)(options, comm, trial);
    });
  }
}

TEST(Pencils, TakeMoreRanksThanTheGridHasPlanes) {
  for (const int transposed : {0, 1}) {
    expect_as_oracle<double>(
        {sizeof(fftlift_pencils_options), {4, 3, 3}, 0, 0, FFTLIFT_DOUBLE, 1, transposed, 0},
        MPI_COMM_WORLD, 1);
  }
}

TEST(Pencils, LargeBlocksAreReadFromTheScratchOfNeighbours) {
  for (const int transposed : {0, 1}) {
    expect_as_oracle<double>({sizeof(fftlift_pencils_options),
                              {96, 50, 64},
                              2,
                              3,
                              FFTLIFT_DOUBLE,
                              transposed,
                              transposed,
                              0},
                             MPI_COMM_WORLD, 3);
  }
}

TEST(Pencils, EveryRankGetsTheSameError) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  fftlift_pencils* pencils = nullptr;
  const auto message = [&](std::int64_t n, int p, int q) -> std::string {
    const fftlift_pencils_options options{sizeof options, {8, n, n}, p, q, 0, 0, 0, 0};
    return fftlift_pencils_create(&pencils, &options, MPI_COMM_WORLD) == FFTLIFT_BAD_ARGUMENT
               ? fftlift_error_message()
               : "";
  };
  EXPECT_EQ(message(8, 2, 2),
            "the process grid 2 x 2 does not fit 6 ranks: p times q must be their number");
  EXPECT_EQ(
      message(2, 0, 0),
      "no process grid fits 6 ranks: p may be at most the 2 points along y, and q the 2 along z");
  EXPECT_EQ(message(rank == 4 ? 9 : 8, 2, 3), "the ranks have given different options");
  EXPECT_EQ(message(0, 2, 3), "a size is 0, but must be 1 or more");
  EXPECT_EQ(pencils, nullptr);

  ASSERT_EQ(message(6, 2, 3), "");
  Complexes data(100);
  EXPECT_EQ(fftlift_pencils_forward(pencils, data.data(), rank == 2 ? nullptr : data.data()),
            FFTLIFT_BAD_ARGUMENT);
  EXPECT_STREQ(fftlift_error_message(), "on rank 2, an array is a null pointer");
  fftlift_pencils_destroy(pencils);
}

}  // namespace
}  // namespace fftlift::test
