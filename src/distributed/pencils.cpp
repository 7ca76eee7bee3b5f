#include "distributed/pencils.hpp"

#include <algorithm>
#include <climits>
#include <cstring>

#include "base/address_range.hpp"
#include "base/error.hpp"

namespace fftlift::mpi {
namespace {

std::string grid_text(int p, int q) { return std::to_string(p) + " x " + std::to_string(q); }

void require_agreement(const fftlift_pencils_options& o, MPI_Comm comm) {
  const auto yes = [](int option) { return option != 0 ? 1 : 0; };
  const std::array<std::int64_t, 9> own{o.n[0],        o.n[1],      o.n[2],      o.p,
                                        o.q,           o.precision, yes(o.real), yes(o.transposed),
                                        yes(o.measure)};
  auto first = own;
  MPI_Bcast(first.data(), first.size(), MPI_INT64_T, 0, comm);
  if (!on_all_ranks(own == first, comm)) reject_argument("the ranks have given different options");
}

// Slabs need half of the exchanges, so `p` is as small as it can be.
std::array<int, 2> process_grid(const fftlift_pencils_options& options, int ranks) {
  const auto fits = [&](int p, int q) { return p <= options.n[1] && q <= options.n[2]; };
  const auto is_wanted = [&](int p, int q) {
    return (options.p == 0 || options.p == p) && (options.q == 0 || options.q == q);
  };
  bool divides = false;
  for (const bool keeps_all_busy : {true, false}) {
    for (int p = 1; p <= ranks; ++p) {
      const int q = ranks / p;
      if (p * q != ranks || !is_wanted(p, q)) continue;
      divides = true;
      if (fits(p, q) && (!keeps_all_busy || q <= options.n[1])) return {p, q};
    }
  }
  const std::string grid =
      options.p == 0 && options.q == 0
          ? "no process grid"
          : "the process grid " + grid_text(options.p, options.q) + " does not";
  const std::string verb = options.p == 0 && options.q == 0 ? " fits " : " fit ";
  reject_argument(grid + verb + std::to_string(ranks) + " ranks" +
                  (divides ? ": p may be at most the " + std::to_string(options.n[1]) +
                                 " points along y, and q the " + std::to_string(options.n[2]) +
                                 " along z"
                           : ": p times q must be their number"));
}

PencilRequest request_of(const fftlift_pencils_options& options, MPI_Comm comm) {
  require_agreement(options, comm);
  double points = 1;
  for (const std::int64_t n : options.n) {
    if (n < 1) reject_argument("a size is " + std::to_string(n) + ", but must be 1 or more");
    points *= static_cast<double>(n);
  }
  if (options.precision != FFTLIFT_DOUBLE && options.precision != FFTLIFT_SINGLE) {
    reject_argument("the precision is not FFTLIFT_DOUBLE or FFTLIFT_SINGLE");
  }
  const RankGroup all = group_of(comm);
  if (points > 1e15) throw Error("the sizes are beyond any memory", Status::out_of_memory);
  const auto [p, q] = process_grid(options, all.size);
  return {options.precision == FFTLIFT_DOUBLE ? Precision::f64 : Precision::f32,
          {options.n[0], options.n[1], options.n[2]},
          options.real != 0,
          options.transposed != 0,
          {RankGroup{p, all.rank % p}, RankGroup{q, all.rank / p}}};
}

}  // namespace

void check_together(MPI_Comm comm, FunctionRef<void()> check) {
  struct {
    Status status = Status::failed;
    std::array<char, 400> text{};
  } failure;
  int first = group_of(comm).rank;
  try {
    check();
    first = INT_MAX;
  } catch (const std::exception& caught) {
    if (const auto* const error = dynamic_cast<const Error*>(&caught))
      failure.status = error->status();
    std::strncpy(failure.text.data(), caught.what(), failure.text.size() - 1);
  }
  MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm);
  if (first == INT_MAX) return;
  MPI_Bcast(&failure, sizeof failure, MPI_BYTE, first, comm);
  throw Error("on rank " + std::to_string(first) + ", " + failure.text.data(), failure.status);
}

Pencils::Pencils(Engine& engine, const fftlift_pencils_options& options, MPI_Comm comm)
    : request_(request_of(options, comm)),
      all_(comm, 0),
      along_y_(comm, request_.groups[1].rank),
      along_z_(comm, request_.groups[0].rank) {
  plan(engine, (options.measure != 0 ? flag::measure : flag::estimate) | flag::preserve_input);
}

std::size_t Pencils::bytes_of(bool spectrum) const {
  const auto count = (spectrum ? request_.spectrum() : request_.field()).count;
  return static_cast<std::size_t>(count[0] * count[1] * count[2]) * real_bytes(request_.precision) *
         (request_.real && !spectrum ? 1 : 2);
}

// On arrays of its own, whose pages are not touched unless FFTW measures.
void Pencils::plan(Engine& engine, unsigned flags) {
  Memory field;
  Memory spectrum;
  std::shared_ptr<Scratch> scratch;
  check_together(all_.comm, [&] {
    const LocalSteps library{engine, engine.stand_in(request_.precision), request_.precision};
    const DistributedPlan forward = distributed_plan_of(request_, forward_sign);
    const DistributedPlan backward = distributed_plan_of(request_, backward_sign);
    const auto larger = [&](std::size_t s) {
      return std::max(forward.scratch_bytes.at(s), backward.scratch_bytes.at(s));
    };
    scratch = std::make_shared<Scratch>(std::array{larger(0), larger(1)}, group_of(all_.comm).size);
    directions_ = {std::make_unique<DistributedTransform>(library, forward, scratch),
                   std::make_unique<DistributedTransform>(library, backward, scratch)};
    field = allocate_on_host(bytes_of(false));
    spectrum = allocate_on_host(bytes_of(true));
  });
  const std::array<Arrays, 2> arrays{
      {{field.get(), spectrum.get()}, {spectrum.get(), field.get()}}};
  for (std::size_t direction = 0; direction < arrays.size(); ++direction) {
    check_together(all_.comm, [&] {
      if (!directions_[direction]->plan_steps(arrays[direction], {along_y_.comm, along_z_.comm},
                                              flags))
        throw Error("FFTW cannot plan a step of this transform");
    });
  }
  scratch->close_to_others();
}

void Pencils::run(int sign, const void* in, void* out, const char* complaint) {
  const bool forward = sign == forward_sign;
  const auto from = AddressRange::of(in, bytes_of(!forward));
  const auto to = AddressRange::of(out, bytes_of(forward));
  check_together(all_.comm, [&] {
    if (complaint != nullptr) reject_argument(complaint);
    if ((in == nullptr && from.bytes() > 0) || (out == nullptr && to.bytes() > 0))
      reject_argument("an array is a null pointer");
    if (from.bytes() > 0 && to.bytes() > 0 && from.overlaps(to) && (request_.real || in != out)) {
      reject_argument("the two arrays overlap. Only a complex transform may be in place");
    }
  });
  try {
    directions_.at(forward ? 0 : 1)->execute({const_cast<void*>(in), out});
  } catch (const std::exception& error) {
    stop(error.what());
  }
}

}  // namespace fftlift::mpi
