// The cores on which this process may run.
#pragma once

#include <sched.h>

#include <optional>
#include <string>
#include <vector>

namespace fftlift {

// Nothing on a machine with more cores than a cpu_set_t holds. Thread 0 is the caller.
std::optional<cpu_set_t> affinity_of(pid_t thread);

// Whether the environment tells OpenMP to bind each thread to a few of the process's cores.
bool openmp_binds_threads();

// It is the first thread's, as for `taskset -p`, unless OpenMP has bound that thread.
std::optional<cpu_set_t> process_affinity();

// How many the calling thread may use, were it not for OpenMP.
int cores_of_this_thread();

// Reads a list in the kernel's form, such as "0-3,8".
cpu_set_t parse_core_list(const std::string& list);

// Returns the ids of all threads but the first.
std::vector<std::string> later_threads();
bool is_our_thread(const std::string& id);

}  // namespace fftlift
