#pragma once

#include <unwind.h>

#include <stdexcept>
#include <string>

namespace fftlift {

// Each of our libraries has its own copy of the unwinder, which fills a table on first use. It
// needs that table to catch what another copy has thrown.
inline const auto unwinder_is_ready =
    _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_END_OF_STACK; }, nullptr);

// The values are those of fftlift_status.
enum class Status { ok, failed, bad_argument, out_of_memory, gpu_failed, not_converged, cancelled };

// Something that a call cannot carry on from. The text names the cause for the user.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& text, Status status = Status::failed)
      : Error(text, text, status) {}
  // For a text that names elements. `text_from(first)` counts them from 0 for C, and from 1 for
  // Fortran.
  template <class Text>
  static Error with_indices(Text text_from, Status status = Status::bad_argument) {
    return {text_from(0), text_from(1), status};
  }

  Status status() const { return status_; }
  const char* counted_from(int first) const { return first == 0 ? what() : from_one_.what(); }

 private:
  Error(const std::string& text, const std::string& from_one, Status status)
      : std::runtime_error(text), from_one_(from_one), status_(status) {}

  std::runtime_error from_one_;  // Unlike a string, it is copied without throwing.
  Status status_;
};

[[noreturn]] inline void reject_argument(const std::string& why) {
  throw Error(why, Status::bad_argument);
}

// Prints one line on stderr.
void warn(const std::string& message);

// Prints one line and ends the program with status 1: FFTW's interface cannot return an error.
[[noreturn]] void stop(const char* message);

}  // namespace fftlift
