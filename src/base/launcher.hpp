// What mpirun, srun and their like say of this process's place in a job.
#pragma once

#include <sys/types.h>

#include <functional>
#include <initializer_list>

namespace fftlift {

using Environment = std::function<const char*(const char* name)>;

struct Launch {
  int local_rank = 0;   // This process among those that its launcher put on this machine,
  int local_ranks = 1;  // and how many they are.
  int rank = 0;         // The same in the whole job.
  int ranks = 1;
  int local_gpus = 0;                   // The launcher gave those ranks so many, if it says so.
  const char* rank_variable = nullptr;  // `local_rank` was read from this variable.
};

Launch launch_of(const Environment& environment);

// The number at the start of the first of these variables that has one of `least` or more, or else
// `least`.
int leading_number(const Environment& environment, std::initializer_list<const char*> names,
                   int least);

// The process that started this machine's ranks, whatever scripts stand between it and them. It is
// this process itself where there is no other rank.
pid_t launcher_process(const Launch& launch);

// How long the launcher ran before it started this process. That is 0 if there is none, or if a
// script stands between them, which may have done other work.
double seconds_to_launch(const Launch& launch);

}  // namespace fftlift
