// Usage: differential_caller fftw3|fftw2|f77|sf77|dfti TRIALS [ilp64] 3>RECORD
#include "differential/trial.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <random>

namespace fftlift::test {
namespace {

constexpr std::size_t reals = 8 * Trial::room;

const std::vector<std::byte>& noise(Precision precision) {
  static std::array<std::vector<std::byte>, 2> made;
  auto& bytes = made.at(static_cast<std::size_t>(precision));
  if (!bytes.empty()) return bytes;
  bytes.resize(reals * real_bytes(precision));
  with_real(precision, [&](auto real) {
    std::mt19937 random(1);
    std::generate_n(reinterpret_cast<decltype(real)*>(bytes.data()), reals,
                    [&] { return std::uniform_real_distribution<decltype(real)>(-1, 1)(random); });
  });
  return bytes;
}

std::vector<std::byte>& arena() {
  static std::vector<std::byte> memory(reals * sizeof(double));
  return memory;
}

}  // namespace

void* function_named(const std::string& name) { return dlsym(RTLD_DEFAULT, name.c_str()); }

Word call(const std::string& name, std::vector<Word> arguments) {
  auto* const function = reinterpret_cast<Word (*)(Word, ...)>(function_named(name));
  if (function == nullptr) {
    std::fprintf(stderr, "there is no %s\n", name.c_str());
    std::exit(1);
  }
  arguments.resize(16);
  const Word* const a = arguments.data();
  return function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12],
                  a[13], a[14], a[15]);
}

Word Integers::list(const std::vector<Word>& values) {
  auto& bytes = kept_.emplace_back((values.size() + 1) * bytes_);
  for (std::size_t i = 0; i < values.size(); ++i)
    std::memcpy(&bytes[i * bytes_], &values[i], bytes_);
  return word(bytes.data());
}

std::vector<Word> Integers::read(Word list, std::size_t count) const {
  std::vector<Word> values;
  const auto* const narrow = reinterpret_cast<const int*>(list);  // NOLINT(*-int-to-ptr)
  for (std::size_t i = 0; i < count; ++i) values.push_back(narrow[i * bytes_ / sizeof(int)]);
  return values;
}

Places::Places(const std::vector<Word>& counts, const std::vector<Word>& strides, Word offset,
               Word parts) {
  for (Word part = 0; part < parts; ++part) all.push_back(offset * parts + part);
  for (std::size_t d = 0; d < counts.size(); ++d) {
    const std::size_t inside = all.size();
    for (Word i = 1; i < counts[d]; ++i) {
      for (std::size_t at = 0; at < inside; ++at) all.push_back(all[at] + i * strides[d] * parts);
    }
  }
  std::sort(all.begin(), all.end());
  overlap = std::adjacent_find(all.begin(), all.end()) != all.end();
}

Trial::Trial(Precision precision) : precision_(precision), memory_(arena()) {
  refill();
  note(name_of(precision));
}

Trial::~Trial() {
  std::vector<Change> changes;
  with_real(precision_, [&](auto real) {
    const auto* const before = reinterpret_cast<const decltype(real)*>(noise(precision_).data());
    const auto* const after = reinterpret_cast<const decltype(real)*>(memory_.data());
    for (std::size_t i = 0; i < reals; ++i) {
      if (after[i] != before[i])
        changes.push_back({static_cast<std::int64_t>(i), before[i], after[i]});
    }
  });
  static std::FILE* const record = fdopen(3, "w");  // MKL complains on stdout.
  std::fprintf(record, "%s\n%zu\n", text_.c_str(), changes.size());
  std::fwrite(changes.data(), sizeof(Change), changes.size(), record);
}

void* Trial::array(std::size_t which) {
  return &memory_.at((2 * which + 1) * room * real_bytes(precision_));
}

void Trial::refill() {
  std::copy(noise(precision_).begin(), noise(precision_).end(), memory_.begin());
}

void Trial::ignore(std::size_t which, const Places& input, const Places* output) {
  const std::size_t bytes = real_bytes(precision_);
  for (const Word place : input.all) {
    if (output != nullptr && std::binary_search(output->all.begin(), output->all.end(), place))
      continue;
    const std::size_t at = ((2 * which + 1) * room + static_cast<std::size_t>(place)) * bytes;
    std::memcpy(&memory_.at(at), &noise(precision_).at(at), bytes);
  }
}

void Trial::make_hermitian(RandomProblems& random, std::vector<Word> counts,
                           const std::vector<Word>& strides, std::size_t batch_rank, Word n,
                           Word offset, Word parts) {
  if (random.one_in(4)) return note("not Hermitian");
  counts.pop_back();
  std::vector<std::array<Word, 2>> rows{{offset, offset}};
  for (std::size_t d = 0; d < counts.size(); ++d) {
    const std::size_t inside = rows.size();
    for (Word j = 1; j < counts[d]; ++j) {
      for (std::size_t at = 0; at < inside; ++at)
        rows.push_back({rows[at][0] + j * strides[d],
                        rows[at][1] + (d < batch_rank ? j : counts[d] - j) * strides[d]});
    }
  }
  const Word last = n % 2 == 0 ? n / 2 * strides.back() : 0;
  with_real(precision_, [&](auto zero) {
    auto* const real = static_cast<decltype(zero)*>(array(0));
    auto* const imaginary = parts == 2 ? real + 1 : static_cast<decltype(zero)*>(array(2));
    for (const auto& [row, mirror] : rows) {
      for (const Word k : {Word{0}, last}) {
        real[(mirror + k) * parts] = real[(row + k) * parts];
        imaginary[(mirror + k) * parts] = row == mirror ? zero : -imaginary[(row + k) * parts];
      }
    }
  });
}

void Trial::note(const std::string& what, const std::vector<Word>& values) {
  text_ += what;
  for (const Word value : values) text_.append(" ").append(std::to_string(value));
  text_ += "; ";
}

}  // namespace fftlift::test

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  using namespace fftlift::test;
  if (argc < 3) return 2;
  const std::string interface = argv[1];
  const int trials = std::stoi(argv[2]);
  const bool wide = argc > 3;
  for (int trial = 0; trial < trials; ++trial) {
    RandomProblems random(static_cast<unsigned>(trial));
    // Measured wisdom differs from run to run, so it comes last.
    const int first_measured = trials * 9 / 10;
    if (interface == "fftw3" && trial == first_measured) fftw3_wisdom();
    if (interface == "fftw3") fftw3_trial(random, wide, trial >= first_measured);
    if (interface == "fftw2") fftw2_trial(random);
    if (interface == "f77") fftw2_fortran_trial(random, fftlift::Precision::f64);
    if (interface == "sf77") fftw2_fortran_trial(random, fftlift::Precision::f32);
    if (interface == "dfti") dfti_trial(random, wide);
  }
  return 0;
}
