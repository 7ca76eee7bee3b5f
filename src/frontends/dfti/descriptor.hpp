#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "frontends/dfti/committed_plans.hpp"
#include "frontends/dfti/configuration.hpp"

namespace fftlift::dfti {

// For a program with no shared MKL. Its functions throw Refusal. A setting that was refused is
// remembered until it is set again, since callers do not check, and would otherwise get the results
// of another transform.
class Descriptor {
 public:
  template <class Integer>
  Descriptor(int precision, int domain, std::int64_t rank, const Integer* lengths,
             bool column_major) {
    begin(precision, domain, rank, lengths, column_major);
    std::copy_n(lengths, rank, configuration_.lengths.begin());
    check_lengths();
  }

  // Throws unless the handle is one of ours.
  static Descriptor& at(void* handle);
  static void destroy(void*& handle);

  Precision precision() const { return configuration_.real_type(); }
  std::size_t list_size(Key key) const {
    return configuration_.rank + (key == Key::lengths ? 0 : 1);
  }

  void set_number(Key key, std::int64_t number);
  void set_scale(Key key, double scale);
  void set_text(Key key, const std::string& text);
  template <class Integer>
  void set_list(Key key, const Integer* numbers) {
    List list{};
    if (numbers != nullptr && type_of(key) == Type::list)
      std::copy_n(numbers, list_size(key), list.begin());
    set_strides(key, list);
  }

  std::int64_t number(Key key) const;
  double scale(Key key) const;
  std::string text(Key key) const;
  List list(Key key) const;

  void commit();
  // It may throw Error as well as Refusal.
  void compute(const Computation& call) const;

 private:
  static constexpr std::uint64_t living = 0x7466696c74666621;

  void begin(int precision, int domain, std::int64_t rank, const void* lengths, bool column_major);
  void check_lengths() const;
  void set_strides(Key key, const List& strides);
  void set_enumeration(Key key, std::int64_t number);
  void accept(Key key, Type type);
  [[noreturn]] void refuse(Key key, ErrorClass status, const std::string& why);
  template <class Field>
  void change(Field& field, const Field& to) {
    if (field != to) plans_.reset();
    field = to;
  }

  std::uint64_t mark_ = living;
  Configuration configuration_;
  std::map<Key, std::int64_t> hints_;  // Settings that change no result.
  std::string name_;
  std::map<Key, Refusal> refusals_;  // A commit's refusal is kept under the key `commit_status`.
  std::shared_ptr<CommittedPlans> plans_;
};

}  // namespace fftlift::dfti
