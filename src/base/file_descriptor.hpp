#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "base/guest.hpp"

namespace fftlift {

class FileDescriptor {
 public:
  explicit FileDescriptor(long number) : number_(static_cast<int>(number)) {}
  ~FileDescriptor() { reset(); }
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;

  int number() const { return number_; }
  void reset() {
    const NoCancellation closing;
    if (number_ >= 0) close(std::exchange(number_, -1));
  }

 private:
  int number_;
};

// One that stays open while the program runs, which may close it and use its number again. Its file
// must have an inode of its own.
class KeptDescriptor {
 public:
  explicit KeptDescriptor(long number) : number_(static_cast<int>(number)) {
    if (number_ >= 0) fstat(number_, &identity_);
  }
  ~KeptDescriptor() { FileDescriptor(is_still_ours() ? number_ : -1).reset(); }
  KeptDescriptor(const KeptDescriptor&) = delete;
  KeptDescriptor& operator=(const KeptDescriptor&) = delete;

  int number() const { return number_; }
  bool is_still_ours() const {
    struct stat found {};
    return fstat(number_, &found) == 0 && found.st_dev == identity_.st_dev &&
           found.st_ino == identity_.st_ino;
  }

 private:
  const int number_;
  struct stat identity_ {};
};

}  // namespace fftlift
