#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "differential/trial.hpp"
#include "frontends/dfti/constants.hpp"

namespace fftlift::test {
namespace {

using dfti::Key;
namespace value = dfti::value;

// One descriptor, through either language's names. Lists are in C's order here.
class Descriptor {
 public:
  Descriptor(Trial& trial, bool fortran, bool wide, Precision precision, bool real,
             const std::vector<Word>& n)
      : trial_(trial),
        fortran_(fortran),
        integers_(fortran, fortran && !wide ? 4 : 8),
        precision_(precision),
        rank_(n.size()) {
    const Word width =
        precision == Precision::f64 ? value::double_precision : value::single_precision;
    trial.note(std::string(fortran ? "Fortran " : "C ") + (real ? "real" : "complex"), n);
    const Word lengths = !fortran && n.size() == 1 ? n[0] : integers_.list(ordered(n, 0));
    checked("create", call(fortran ? "dfti_create_descriptor_highd_" : "DftiCreateDescriptor",
                           {word(&handle_), integers_.one(width),
                            integers_.one(real ? value::real : value::complex),
                            integers_.one(static_cast<Word>(n.size())), lengths}));
  }
  ~Descriptor() {
    call(fortran_ ? "dfti_free_descriptor_external_" : "DftiFreeDescriptor", {word(&handle_)});
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  void set(Key key, Word number) {
    trial_.note("set", {static_cast<Word>(key), number});
    checked("set", with_key("DftiSetValue", "set_value_intval", key, integers_.one(number)));
  }
  // Returns whether they were taken.
  bool set_strides(Key key, std::vector<Word> list) {
    const Word status =
        with_key("DftiSetValue", "set_value_intvec", key, integers_.list(ordered(list, 1)));
    list.insert(list.begin(), static_cast<Word>(key));
    trial_.note("strides", list);
    checked("set", status);
    return static_cast<int>(status) == 0;
  }
  void set_scale(Key key, double scale) {
    const auto narrow = static_cast<float>(scale);
    if (!fortran_)
      return checked("set", reinterpret_cast<Word (*)(Word, Key, ...)>(
                                function_named("DftiSetValue"))(handle_, key, scale));
    checked("set", precision_ == Precision::f64
                       ? with_key("", "set_value_dblval", key, word(&scale))
                       : with_key("", "set_value_sglval", key, word(&narrow)));
  }
  Word get(Key key) {
    Word number = 0;
    with_key("DftiGetValue", "get_value_intval", key, word(&number));
    return number;
  }
  // Returns an empty list if the descriptor has no strides.
  std::vector<Word> strides(Key key) {
    const Word list = integers_.list(std::vector<Word>(rank_ + 1));
    const bool failed =
        static_cast<int>(with_key("DftiGetValue", "get_value_intvec", key, list)) != 0;
    return failed ? std::vector<Word>() : ordered(integers_.read(list, rank_ + 1), 1);
  }

  void commit() {
    checked("commit",
            call(fortran_ ? "dfti_commit_descriptor_external_" : "DftiCommitDescriptor", {own()}));
  }
  void replace_by_copy() {
    Word copy = 0;
    checked("copy", call(fortran_ ? "dfti_copy_descriptor_external_" : "DftiCopyDescriptor",
                         {own(), word(&copy)}));
    std::swap(copy, handle_);
    call(fortran_ ? "dfti_free_descriptor_external_" : "DftiFreeDescriptor", {word(&copy)});
  }
  // `types` has an 'r' or a 'c' for each array.
  void compute(bool backward, std::string types) {
    std::vector<Word> arguments{own()};
    for (std::size_t which = 0; which < types.size(); ++which) {
      arguments.push_back(word(trial_.array(which)));
      types[which] = (precision_ == Precision::f64 ? "dz" : "sc")[types[which] == 'c' ? 1 : 0];
    }
    const std::string in_fortran =
        (backward ? "dfti_compute_backward_" : "dfti_compute_forward_") + types + "_";
    const std::string in_c = backward ? "DftiComputeBackward" : "DftiComputeForward";
    trial_.note(backward ? "backward" : "forward");
    checked("compute", call(fortran_ ? in_fortran : in_c, arguments));
  }

 private:
  Word own() { return fortran_ ? word(&handle_) : handle_; }
  std::vector<Word> ordered(std::vector<Word> list, std::ptrdiff_t kept) const {
    if (fortran_) std::reverse(list.begin() + kept, list.end());
    return list;
  }
  Word with_key(const std::string& in_c, const std::string& in_fortran, Key key, Word argument) {
    return call(fortran_ ? "dfti_" + in_fortran + "_" : in_c,
                {own(), integers_.one(static_cast<Word>(key)), argument});
  }
  void checked(const std::string& what, Word status) {
    if (static_cast<int>(status) == 0) return;
    trial_.note("refused " + what, {static_cast<int>(status)});
  }

  Trial& trial_;
  const bool fortran_;
  Integers integers_;
  const Precision precision_;
  const std::size_t rank_;
  Word handle_ = 0;
};

// One side of the transform.
struct Side {
  std::vector<Word> counts;
  Word parts;  // Real numbers in each element.
  std::vector<Word> strides = {};
  Word distance = 0;
  Key strides_key = Key::input_strides;
  Key distance_key = Key::input_distance;
  bool given = false;  // Whether the descriptor has taken the strides.

  // All four are counted in units of `unit` elements.
  void lay_out(Word offset, Word step, Word row, Word gap, Word unit) {
    strides.assign(counts.size() + 1, offset * unit);
    Word inside = step;
    for (std::size_t d = counts.size(); d-- > 0;) {
      strides[d + 1] = inside;
      inside *= d + 1 == counts.size() ? row * unit : counts[d] + (d == 0 ? 0 : gap % 2);
    }
    distance = inside + gap * unit;
  }

  Places places(Word transforms) const {
    std::vector<Word> all_counts = counts;
    std::vector<Word> all_strides(strides.begin() + 1, strides.end());
    all_counts.push_back(transforms);
    all_strides.push_back(distance);
    return {all_counts, all_strides, strides[0], parts};
  }
};

// The forward domain, then the backward one, as the descriptor's storage makes them.
std::array<Side, 2> sides_of(Descriptor& descriptor, const std::vector<Word>& n, bool real) {
  const Word parts = descriptor.get(Key::complex_storage) == value::real_real ? 1 : 2;
  if (!real) return {Side{n, parts}, Side{n, parts}};
  Side spectrum{n, 2};
  if (descriptor.get(Key::conjugate_even_storage) != value::complex_real) {
    spectrum.counts.back() = n.back() / 2 + 1;
  } else {
    spectrum.parts = 1;
    const bool ccs = descriptor.get(Key::packed_format) == value::ccs_format;
    for (Word& count : spectrum.counts) count += ccs ? 2 : 0;
  }
  return {Side{n, 1}, spectrum};
}

void choose_storage(RandomProblems& random, Descriptor& descriptor, bool real) {
  const int storage = random.between(0, 3);
  if (!real && storage == 0) descriptor.set(Key::complex_storage, value::real_real);
  if (!real || storage == 0) return;
  if (storage > 1) return descriptor.set(Key::conjugate_even_storage, value::complex_complex);
  if (random.one_in(2)) descriptor.set(Key::conjugate_even_storage, value::complex_real);
  descriptor.set(Key::packed_format, value::ccs_format + random.between(0, 2));
}

void lay_out(RandomProblems& random, std::array<Side, 2>& sides, bool in_place) {
  const auto any = [&](int most) -> Word { return random.one_in(2) ? 0 : random.between(0, most); };
  if (!in_place) {
    for (Side& side : sides)
      side.lay_out(any(3), 1 + any(1), side.counts.back() + any(2), any(3), 1);
    return;
  }
  const Word unit = sides[1].parts / sides[0].parts;
  const std::array shape{any(3), unit == 1 ? 1 + any(1) : 1, sides[1].counts.back() + any(2),
                         any(3)};
  sides[1].lay_out(shape[0], shape[1], shape[2], shape[3], 1);
  const std::vector<Word> own_counts = std::exchange(sides[0].counts, sides[1].counts);
  sides[0].lay_out(shape[0], shape[1], shape[2], shape[3], unit);
  sides[0].counts = own_counts;
}

// MKL leaves anything in the places of a CCS spectrum that its manual calls unused.
void ignore_unused_in_ccs(Trial& trial, std::size_t which, const Side& out,
                          const std::vector<Word>& n, Word transforms, bool overlap) {
  const bool plane = n.size() == 2 && n[0] > 1;
  Places used({}, {}, 0, 0);
  for (Word t = 0; t < transforms && !overlap; ++t) {
    for (Word row = 0; row < (plane ? 2 * (n[0] / 2 + 1) : 1); ++row) {
      for (Word column = 0; column < 2 * (n.back() / 2 + 1); ++column) {
        const bool own_mirror = column / 2 == 0 || column / 2 * 2 == n.back();
        if (!plane || (own_mirror ? column % 2 == 0 || row == 0 : row < n[0]))
          used.all.push_back(out.strides[0] + t * out.distance + row * out.strides[1] +
                             column * out.strides.back());
      }
    }
  }
  std::sort(used.all.begin(), used.all.end());
  trial.ignore(which, out.places(transforms), &used);
}

std::string types_of(const std::array<Side, 2>& sides, bool real, bool in_place, bool backward) {
  if (!real && sides[0].parts == 1) return in_place ? "rr" : "rrrr";
  if (in_place) return real ? "r" : "c";
  if (!real) return "cc";
  if (sides[1].parts == 1) return "rr";
  return backward ? "cr" : "rc";
}

std::vector<Word> random_lengths(RandomProblems& random) {
  std::vector<Word> n(static_cast<std::size_t>(
      std::array{1, 1, 2, 2, 2, 3}.at(static_cast<std::size_t>(random.between(0, 5)))));
  for (Word& length : n) length = random.between(1, std::array{70, 17, 6}.at(n.size() - 1));
  return n;
}

bool has_mkl() { return function_named("MKL_Get_Version_String") != nullptr; }

// One random descriptor, from its creation to a transform. A step returns false to end the trial.
class DftiTrial {
 public:
  DftiTrial(RandomProblems& random, bool wide)
      : random_(random), descriptor_(trial_, random.one_in(2), wide, precision_, real_, n_) {}

  void run() {
    choose_settings();
    choose_layout();
    if (!commit()) return;
    read_back_strides();
    if (check_layouts()) compute();
  }

 private:
  void choose_settings() {
    if (!in_place_) descriptor_.set(Key::placement, value::not_inplace);
    choose_storage(random_, descriptor_, real_);
    for (const Key key : {Key::forward_scale, Key::backward_scale}) {
      if (random_.one_in(3)) descriptor_.set_scale(key, random_.between(1, 99) / -64.0);
    }
    if (random_.one_in(40)) descriptor_.set(Key{77}, 1);
  }

  void choose_layout() {
    sides_ = sides_of(descriptor_, n_, real_);
    lay_out(random_, sides_, in_place_);
    out_.strides_key = Key::output_strides;
    out_.distance_key = Key::output_distance;
    if (random_.one_in(5)) {
      std::tie(sides_[0].strides_key, sides_[0].distance_key) =
          std::pair(Key::fwd_strides, Key::fwd_distance);
      std::tie(sides_[1].strides_key, sides_[1].distance_key) =
          std::pair(Key::bwd_strides, Key::bwd_distance);
    }
    transforms_ = random_.one_in(2) ? 1 : random_.between(2, 4);
    if (transforms_ > 1) descriptor_.set(Key::number_of_transforms, transforms_);
    for (Side* const side : {&in_, &out_}) {
      side->given = !random_.one_in(3) && descriptor_.set_strides(side->strides_key, side->strides);
      if (random_.one_in(20) || transforms_ == 1) side->distance = 0;
      if (side->distance != 0) descriptor_.set(side->distance_key, side->distance);
    }
  }

  // Without MKL, fftlift stops a program that computes after a refusal.
  bool commit() {
    if (!random_.one_in(50)) descriptor_.commit();
    if (random_.one_in(8)) descriptor_.replace_by_copy();
    if (descriptor_.get(Key::commit_status) == value::committed) return true;
    trial_.note("refused, or not committed");
    return has_mkl() || function_named("mkl_serv_get_version_string") != nullptr;
  }

  // Where the numbers really lie. An input that was left unset is as a forward transform's.
  void read_back_strides() {
    const bool names_roles = in_.given || out_.given || in_.distance + out_.distance > 0;
    for (Side* const side : {&in_, &out_}) {
      if (side->given) continue;
      const Key of_domain = side == sides_.data() ? Key::fwd_strides : Key::bwd_strides;
      side->strides = descriptor_.strides(names_roles ? side->strides_key : of_domain);
      if (side->strides.empty())
        side->strides =
            descriptor_.strides(side == &in_ ? Key::input_strides : Key::output_strides);
      if (side->strides.empty()) side->strides.resize(n_.size() + 1);
    }
  }

  bool has_two_layouts_for_one_array() const {
    if (!in_place_) return false;
    const std::size_t row = n_.size() - 1;
    if (in_.parts != out_.parts)
      return row > 0 && in_.strides[row] * in_.parts != out_.strides[row] * out_.parts;
    const bool only_output = !in_.given && out_.strides_key == Key::output_strides;
    return (in_.strides != out_.strides || only_output) && out_.given;
  }

  bool check_layouts() {
    if (real_ && sides_[1].parts == 2 && descriptor_.get(Key::packed_format) != value::cce_format)
      trial_.note("two layouts by name");
    if (has_two_layouts_for_one_array()) {
      trial_.note("two layouts for one array");
      if (!has_mkl()) return false;
    }
    if (in_place_ && in_.parts == out_.parts)
      std::tie(out_.strides, out_.distance) = std::pair(in_.strides, in_.distance);
    if (!out_.places(transforms_).overlap) return true;
    trial_.note(backward_ && real_ && !in_place_ && !out_.given ? "default rows overlap"
                                                                : "output overlaps");
    return has_mkl();
  }

  void compute() {
    if (real_ && backward_ && in_.parts == 2) {
      std::vector<Word> counts = in_.counts;
      std::vector<Word> strides = in_.strides;
      counts.insert(counts.begin(), transforms_);
      strides[0] = in_.distance;
      trial_.make_hermitian(random_, counts, strides, 1, n_.back(), in_.strides[0], 2);
    }
    if (real_ && backward_ && in_.places(transforms_).overlap) trial_.note("input overlaps");
    descriptor_.compute(backward_, types_of(sides_, real_, in_place_, backward_));
    const Places written = out_.places(transforms_);
    if (in_place_ && real_) trial_.ignore(0, in_.places(transforms_), &written);
    if (real_ && !backward_ && out_.parts == 1 &&
        descriptor_.get(Key::packed_format) == value::ccs_format)
      ignore_unused_in_ccs(trial_, in_place_ ? 0 : 1, out_, n_, transforms_, written.overlap);
  }

  RandomProblems& random_;
  const Precision precision_ = random_.one_in(2) ? Precision::f32 : Precision::f64;
  Trial trial_{precision_};
  const std::vector<Word> n_ = random_lengths(random_);
  const bool real_ = !random_.one_in(3);
  const bool in_place_ = random_.one_in(3);
  const bool backward_ = random_.one_in(2);
  Descriptor descriptor_;
  std::array<Side, 2> sides_{};
  Side& in_ = sides_.at(backward_ ? 1 : 0);
  Side& out_ = sides_.at(backward_ ? 0 : 1);
  Word transforms_ = 1;
};

}  // namespace

void dfti_trial(RandomProblems& random, bool wide) { DftiTrial(random, wide).run(); }

}  // namespace fftlift::test
