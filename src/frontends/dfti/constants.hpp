// The numbers of DFTI's binary interface.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace fftlift::dfti {

enum ErrorClass : std::int64_t {
  no_error = 0,
  memory_error = 1,
  invalid_configuration = 2,
  inconsistent_configuration = 3,
  bad_descriptor = 5,
  unimplemented = 6,
  internal_error = 7,
};

enum class Key : int {
  forward_domain = 0,
  dimension = 1,
  lengths = 2,
  precision = 3,
  forward_scale = 4,
  backward_scale = 5,
  number_of_transforms = 7,
  complex_storage = 8,
  real_storage = 9,
  conjugate_even_storage = 10,
  placement = 11,
  input_strides = 12,
  output_strides = 13,
  input_distance = 14,
  output_distance = 15,
  workspace = 17,
  ordering = 18,
  transpose = 19,
  descriptor_name = 20,
  packed_format = 21,
  commit_status = 22,
  version = 23,
  number_of_user_threads = 26,
  thread_limit = 27,
  destroy_input = 28,
  fwd_distance = 58,
  bwd_distance = 59,
  fwd_strides = 60,
  bwd_strides = 61,
};

namespace value {
constexpr int committed = 30;
constexpr int uncommitted = 31;
constexpr int complex = 32;
constexpr int real = 33;
constexpr int single_precision = 35;
constexpr int double_precision = 36;
constexpr int complex_complex = 39;
constexpr int complex_real = 40;
constexpr int real_complex = 41;
constexpr int real_real = 42;
constexpr int inplace = 43;
constexpr int not_inplace = 44;
constexpr int ordered = 48;
constexpr int backward_scrambled = 49;
constexpr int allow = 51;
constexpr int avoid = 52;
constexpr int none = 53;
constexpr int ccs_format = 54;
constexpr int pack_format = 55;
constexpr int perm_format = 56;
constexpr int cce_format = 57;
}  // namespace value

constexpr std::size_t most_rank = 7;
// This counts characters, with C's final zero.
constexpr std::size_t name_length = 10;
constexpr std::size_t message_length = 80;
constexpr std::size_t version_length = 198;

// An enumeration is an int in C, and a count is a long.
enum class Type { enumeration, count, scale, list, text, unknown };
Type type_of(Key key);
// The key must be known. Its default comes first.
std::vector<std::int64_t> choices_for(Key key);

// These spell the names as a program does.
std::string name_of(Key key);
std::string name_of_value(std::int64_t number);
const char* text_of_status(std::int64_t status);

// Programs make descriptors in loops, so each text is printed only once.
void warn_once(const std::string& text);

class Refusal : public std::runtime_error {
 public:
  Refusal(ErrorClass status, const std::string& why) : std::runtime_error(why), status_(status) {}
  ErrorClass status() const { return status_; }

 private:
  ErrorClass status_;
};

}  // namespace fftlift::dfti
