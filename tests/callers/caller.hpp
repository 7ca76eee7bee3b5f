// What the callers with awkward habits share.
#pragma once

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

// The first argument picks a habit, which gets the second.
inline void act_out(const std::map<std::string, void (*)(long)>& habits, int argc, char** argv) {
  require(argc > 1 && habits.count(argv[1]) == 1, "the argument");
  habits.find(argv[1])->second(argc > 2 ? std::atol(argv[2]) : 0);
}
