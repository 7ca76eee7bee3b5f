#include "distributed/exchanger.hpp"

#include <atomic>
#include <cstring>

#include "base/clock.hpp"
#include "base/host_memory.hpp"
#include "base/streaming_copy.hpp"
#include "distributed/fftw_mpi.hpp"

namespace fftlift::mpi {
namespace {

// On one machine, MPI copies a dense message once, and one with gaps twice.
constexpr std::ptrdiff_t least_message_bytes = 16 * kibibyte;
constexpr std::ptrdiff_t bytes_for_a_thread = mebibyte;
constexpr std::ptrdiff_t bytes_in_the_cache = 8 * mebibyte;
constexpr std::ptrdiff_t most_messages = 512;
constexpr std::ptrdiff_t most_bytes_in_a_count = 1 << 30;

// The length may be more than an int can count.
MPI_Datatype type_of_bytes(std::ptrdiff_t bytes) {
  MPI_Datatype large = MPI_DATATYPE_NULL;
  MPI_Datatype whole = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(most_bytes_in_a_count, MPI_BYTE, &large);
  const std::ptrdiff_t rest = bytes % most_bytes_in_a_count;
  const std::array counts{static_cast<int>(bytes / most_bytes_in_a_count), static_cast<int>(rest)};
  const std::array<MPI_Aint, 2> places{0, bytes - rest};
  const std::array<MPI_Datatype, 2> types{large, MPI_BYTE};
  MPI_Type_create_struct(2, counts.data(), places.data(), types.data(), &whole);
  MPI_Type_free(&large);
  return whole;
}

}  // namespace

// A plan may outlive MPI.
Communicator::~Communicator() {
  int ended = 0;
  MPI_Finalized(&ended);
  if (ended == 0) MPI_Comm_free(&comm);
}

Exchanger::Exchanger(const Exchange& exchange, Precision precision, MPI_Comm comm, Engine& engine,
                     const SharedMemory::Ticket& source)
    : exchange_(exchange),
      tuple_bytes_(exchange.tuple_reals * static_cast<std::ptrdiff_t>(real_bytes(precision))),
      comm_(comm),
      group_(group_of(comm)),
      engine_(engine),
      sources_(static_cast<std::size_t>(group_.size)),
      readers_(sources_.size()) {
  std::vector<SharedMemory::Ticket> tickets(sources_.size());
  MPI_Allgather(&source, sizeof source, MPI_BYTE, tickets.data(), sizeof source, MPI_BYTE, comm);
  for (std::size_t peer = 0; peer < tickets.size(); ++peer) {
    if (static_cast<int>(peer) != group_.rank) sources_[peer] = SharedMemory::open(tickets[peer]);
    readers_[peer] = sources_[peer] ? 1 : 0;
  }
  MPI_Alltoall(MPI_IN_PLACE, 1, MPI_BYTE, readers_.data(), 1, MPI_BYTE, comm);
}

// An owner says that its blocks are ready, and a reader that it has done with them.
void Exchanger::signal_neighbours(bool readers_send) {
  const int tag = readers_send ? 2 : 1;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  std::vector<MPI_Request> signals;
  for (int peer = 0; peer < group_.size; ++peer) {
    const bool reads_it = sources_[static_cast<std::size_t>(peer)] != nullptr;
    const bool is_read = readers_[static_cast<std::size_t>(peer)] != 0;
    if (readers_send ? reads_it : is_read)
      MPI_Isend(nullptr, 0, MPI_BYTE, peer, tag, comm_, &signals.emplace_back());
    if (readers_send ? is_read : reads_it)
      MPI_Irecv(nullptr, 0, MPI_BYTE, peer, tag, comm_, &signals.emplace_back());
  }
  MPI_Waitall(static_cast<int>(signals.size()), signals.data(), MPI_STATUSES_IGNORE);
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

void Exchanger::await_messages() {
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  requests_.clear();
}

// Both ends know the rows and their width, so they cut a block into the same messages.
void Exchanger::post(bool sends, int peer, std::byte* first, std::ptrdiff_t rows,
                     std::ptrdiff_t tuples, std::ptrdiff_t pitch) {
  const auto start = [&](std::byte* data, std::ptrdiff_t count, MPI_Datatype type) {
    MPI_Request* const request = &requests_.emplace_back();
    sends ? MPI_Isend(data, static_cast<int>(count), type, peer, 0, comm_, request)
          : MPI_Irecv(data, static_cast<int>(count), type, peer, 0, comm_, request);
  };
  const std::ptrdiff_t width = tuples * tuple_bytes_;
  if (rows == 0 || width == 0) return;
  if (width >= least_message_bytes && width < most_bytes_in_a_count && rows <= most_messages) {
    for (std::ptrdiff_t row = 0; row < rows; ++row) start(first + row * pitch, width, MPI_BYTE);
    return;
  }
  MPI_Datatype row = type_of_bytes(width);
  MPI_Datatype block = MPI_DATATYPE_NULL;
  MPI_Type_create_hvector(static_cast<int>(rows), 1, pitch, row, &block);
  MPI_Type_commit(&block);
  start(first, 1, block);
  MPI_Type_free(&block);
  MPI_Type_free(&row);
}

void Exchanger::execute(const Arrays& on) {
  const double start = now();
  const Exchange& x = exchange_;
  const std::ptrdiff_t own_tuples = group_.count(x.gathered, x.gathered_block);
  const std::ptrdiff_t own_rows = group_.count(x.split, x.split_block);
  const std::ptrdiff_t in_pitch = own_tuples * tuple_bytes_;
  const std::ptrdiff_t out_pitch = x.gathered * tuple_bytes_;
  auto* in = static_cast<std::byte*>(on.in);
  auto* const out = static_cast<std::byte*>(on.out);
  Memory copy;
  if (const auto bytes = static_cast<std::size_t>(x.split * in_pitch); in == out && bytes > 0) {
    copy = allocate_on_host(bytes);
    in = static_cast<std::byte*>(std::memcpy(copy.get(), in, bytes));
  }
  const auto tuples_of = [&](const RankGroup& peer) {
    return peer.count(x.gathered, x.gathered_block);
  };
  const auto place_for = [&](const RankGroup& peer) {
    return out + peer.start(x.gathered, x.gathered_block) * tuple_bytes_;
  };

  std::vector<std::pair<RankGroup, const std::byte*>> near{{group_, in}};
  for (int step = 1; step < group_.size; ++step) {
    const RankGroup from{group_.size, (group_.rank + group_.size - step) % group_.size};
    if (const Memory& source = sources_[static_cast<std::size_t>(from.rank)]) {
      near.emplace_back(from, source.get());
    } else {
      post(false, from.rank, place_for(from), own_rows, tuples_of(from), out_pitch);
    }
  }
  for (int step = 1; step < group_.size; ++step) {
    const RankGroup to{group_.size, (group_.rank + step) % group_.size};
    if (readers_[static_cast<std::size_t>(to.rank)] != 0) continue;
    post(true, to.rank, in + to.start(x.split, x.split_block) * in_pitch,
         to.count(x.split, x.split_block), own_tuples, in_pitch);
  }
  signal_neighbours(false);

  std::ptrdiff_t near_bytes = 0;
  for (const auto& [peer, source] : near) near_bytes += own_rows * tuples_of(peer) * tuple_bytes_;
  Crew::Shift shift(engine_.crew(), near_bytes / bytes_for_a_thread);
  shift.share_out(
      own_rows * static_cast<std::ptrdiff_t>(near.size()), [&](std::int64_t piece, int worker) {
        if (worker == 0 && shift.threads() > 1) await_messages();  // Only this thread may call MPI.
        const auto& [peer, source] = near[static_cast<std::size_t>(piece / own_rows)];
        const std::ptrdiff_t row = piece % own_rows;
        const std::ptrdiff_t width = tuples_of(peer) * tuple_bytes_;
        if (width == 0) return;
        std::byte* const to = place_for(peer) + row * out_pitch;
        const std::byte* const from = source + (group_.start(x.split, x.split_block) + row) * width;
        if (near_bytes > bytes_in_the_cache)
          return streaming_copy(to, from, static_cast<std::size_t>(width));
        std::memcpy(to, from, static_cast<std::size_t>(width));
      });
  await_messages();
  signal_neighbours(true);
  engine_.count_exchange(now() - start);
}

}  // namespace fftlift::mpi
