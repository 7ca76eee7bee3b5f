// These tests run on six ranks, and on the first few of them.
#pragma once

#include <gtest/gtest.h>
#include <mpi.h>

namespace fftlift::test {

constexpr int world_ranks = 6;

// Runs `test` with a communicator of the first ranks. The others skip it.
template <class Test>
void on_first_ranks(int ranks, Test test) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank < ranks ? 0 : MPI_UNDEFINED, 0, &comm);
  if (comm == MPI_COMM_NULL) return;
  test(comm, rank);
  MPI_Comm_free(&comm);
}

inline double sum_over(MPI_Comm comm, double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, comm);
  return value;
}

}  // namespace fftlift::test
