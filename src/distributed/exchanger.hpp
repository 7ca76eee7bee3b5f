#pragma once

#include <mpi.h>

#include <vector>

#include "engine/engine.hpp"
#include "layout/distribution.hpp"

namespace fftlift::mpi {

// A copy, so that our messages never meet the program's.
class Communicator {
 public:
  Communicator(MPI_Comm parent, int colour) { MPI_Comm_split(parent, colour, 0, &comm); }
  ~Communicator();
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  MPI_Comm comm = MPI_COMM_NULL;
};

// The local steps write in the order that is sent, and each message lands where the next step reads
// it. So no rank copies anything but its own block.
class Exchanger final : public Plan {
 public:
  Exchanger(const Exchange& exchange, Precision precision, MPI_Comm comm, Engine& engine);

  void execute(const Arrays& on) override;

 private:
  void post(bool sends, int peer, std::byte* first, std::ptrdiff_t rows, std::ptrdiff_t tuples,
            std::ptrdiff_t pitch);

  const Exchange exchange_;
  const std::ptrdiff_t tuple_bytes_;
  MPI_Comm comm_;
  const RankGroup group_;
  Engine& engine_;
  std::vector<MPI_Request> requests_;
};

}  // namespace fftlift::mpi
