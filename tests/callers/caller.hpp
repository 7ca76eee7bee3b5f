// What the callers with awkward habits share.
#pragma once

#include <malloc.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

inline void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "wrong: %s\n", what);
  _exit(1);
}

inline double heap_bytes() {
#if __GLIBC_PREREQ(2, 33)
  const auto heap = mallinfo2();
#else
  const auto heap = mallinfo();
#endif
  return static_cast<double>(heap.uordblks) + static_cast<double>(heap.hblkhd);
}

// The first argument picks a habit, which gets the second.
inline void act_out(const std::map<std::string, void (*)(long)>& habits, int argc, char** argv) {
  require(argc > 1 && habits.count(argv[1]) == 1, "the argument");
  habits.find(argv[1])->second(argc > 2 ? std::atol(argv[2]) : 0);
}
