#pragma once

#include <array>
#include <memory>

#include "base/function_ref.hpp"
#include "distributed/distributed_transform.hpp"
#include "fftlift/pencils.h"

namespace fftlift::mpi {

// Runs `check` on every rank. If it throws on any, all throw the Error of the first.
void check_together(MPI_Comm comm, FunctionRef<void()> check);

// Its functions are called by all ranks together, and throw the same Error on all.
class Pencils {
 public:
  Pencils(Engine& engine, const fftlift_pencils_options& options, MPI_Comm comm);

  const PencilRequest& request() const { return request_; }
  // `complaint` is null, or what the caller found wrong on this rank.
  void run(int sign, const void* in, void* out, const char* complaint);

 private:
  void plan(Engine& engine, unsigned flags);
  std::size_t bytes_of(bool spectrum) const;

  const PencilRequest request_;
  const Communicator all_;
  const Communicator along_y_;
  const Communicator along_z_;
  std::array<std::unique_ptr<DistributedTransform>, 2> directions_;
};

}  // namespace fftlift::mpi
