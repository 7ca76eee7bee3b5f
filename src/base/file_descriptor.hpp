#pragma once

#include <unistd.h>

#include <utility>

namespace fftlift {

class FileDescriptor {
 public:
  explicit FileDescriptor(long number) : number_(static_cast<int>(number)) {}
  ~FileDescriptor() { reset(); }
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;

  int number() const { return number_; }
  void reset() {
    if (number_ >= 0) close(std::exchange(number_, -1));
  }

 private:
  int number_;
};

}  // namespace fftlift
