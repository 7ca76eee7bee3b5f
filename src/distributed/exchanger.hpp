#pragma once

#include <mpi.h>

#include <vector>

#include "base/shared_memory.hpp"
#include "engine/engine.hpp"
#include "layout/distribution.hpp"

namespace fftlift::mpi {

// This is a copy of a communicator, so that our messages never meet the program's.
class Communicator {
 public:
  Communicator(MPI_Comm parent, int colour) { MPI_Comm_split(parent, colour, 0, &comm); }
  ~Communicator();
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  MPI_Comm comm = MPI_COMM_NULL;
};

// The local steps write in the order that is sent, and each block lands where the next step reads
// it. A rank takes its block straight from the scratch of a neighbour, one on the same machine, on
// any idle cores. Other blocks are messages.
class Exchanger final : public Plan {
 public:
  // By all ranks together. `source` is for the array that this rank sends from, and may be empty.
  Exchanger(const Exchange& exchange, Precision precision, MPI_Comm comm, Engine& engine,
            const SharedMemory::Ticket& source);

  void execute(const Arrays& on) override;

 private:
  void post(bool sends, int peer, std::byte* first, std::ptrdiff_t rows, std::ptrdiff_t tuples,
            std::ptrdiff_t pitch);
  void signal_neighbours(bool readers_send);
  void await_messages();

  const Exchange exchange_;
  const std::ptrdiff_t tuple_bytes_;
  MPI_Comm comm_;
  const RankGroup group_;
  Engine& engine_;
  std::vector<Memory> sources_;  // For each rank, this is the memory that we read directly.
  std::vector<char> readers_;    // These ranks read our memory directly.
  std::vector<MPI_Request> requests_;
};

}  // namespace fftlift::mpi
