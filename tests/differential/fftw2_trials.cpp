// FFTW 2's Fortran names.
#include <array>

#include "differential/trial.hpp"

namespace fftlift::test {
namespace {

// One array of a call: its batch, and then its axes, slowest first.
struct CallLayout {
  CallLayout(RandomProblems& random, Word howmany, std::vector<Word> sizes, Word last_pitch)
      : counts(std::move(sizes)), strides(counts.size()) {
    const bool interleaved = howmany > 1 && random.one_in(3);
    stride = interleaved ? howmany + random.between(0, 1) : random.one_in(3) ? 2 : 1;
    Word inside = stride;
    for (std::size_t d = counts.size(); d-- > 0;) {
      strides[d] = inside;
      inside *= d + 1 == counts.size() ? last_pitch : counts[d];
    }
    distance = interleaved ? 1 : inside + Word{2} * random.between(0, 2);
    counts.insert(counts.begin(), howmany);
    strides.insert(strides.begin(), distance);
  }

  std::vector<Word> counts, strides;
  Word stride, distance;
};

// One plan, and one call of it.
class Fftw2Trial {
 public:
  Fftw2Trial(RandomProblems& random, Precision precision) : random_(random), trial_(precision) {
    for (Word& size : n_) size = random.between(1, std::array{200, 16, 6, 4}.at(n_.size() - 1));
    trial_.note(family_ + (in_place_ ? " in place" : "") + (backward_ ? " backward" : ""), n_);
  }

  void run() {
    create();
    const CallLayout in = layout_of(backward_);
    const CallLayout out = layout_of(!backward_);
    trial_.note("", {howmany_, in.stride, in.distance, out.stride, out.distance});
    if (halved_ && backward_)
      trial_.make_hermitian(random_, in.counts, in.strides, 1, n_.back(), 0, 2);
    execute(in, out);
    fortran(family_ + "_f77_destroy_plan", {word(&plan_)});
    if (real_ && backward_ && (halved_ || !in_place_)) ignore_spoiled_input(in);
  }

 private:
  // Debian's FFTW 2 has only the first spelling.
  void fortran(const std::string& stem, const std::vector<Word>& words) const {
    call(stem + (twice_ && function_named("fftw_sizeof_fftw_real") == nullptr ? "__" : "_"), words);
  }

  void create() {
    const bool by_rank = (n_.size() == 2 || n_.size() == 3) && random_.one_in(2);
    const std::vector<Word> reversed(n_.rbegin(), n_.rend());
    std::vector<Word> words{word(&plan_)};
    if (many_sizes_ && !by_rank) {
      words.insert(words.end(),
                   {integers_.one(static_cast<Word>(n_.size())), integers_.list(reversed)});
    } else {
      for (const Word size : reversed) words.push_back(integers_.one(size));
    }
    words.insert(words.end(),
                 {integers_.one(backward_ ? 1 : -1), integers_.one(in_place_ ? 8 : 0)});
    const std::string ranked =
        family_.substr(0, family_.size() - 2) + std::to_string(n_.size()) + "d";
    fortran((by_rank ? ranked : family_) + "_f77_create_plan", words);
  }

  CallLayout layout_of(bool spectrum) {
    const Word half = n_.back() / 2 + 1;
    std::vector<Word> sizes = n_;
    if (halved_ && spectrum) sizes.back() = half;
    for (;;) {
      CallLayout made(random_, howmany_, sizes,
                      halved_ && !spectrum && in_place_ ? 2 * half : sizes.back());
      if (!one_ || made.stride == 1) return made;
    }
  }

  void execute(const CallLayout& in, const CallLayout& out) {
    const bool threaded = random_.one_in(4);
    std::vector<Word> words{word(&plan_)};
    if (threaded) words.insert(words.begin(), integers_.one(1));
    const Word output = in_place_ ? 0 : word(trial_.array(1));  // In place, it may be absent.
    if (one_) {
      words.insert(words.end(), {word(trial_.array(0)), output});
    } else {
      words.insert(words.end(), {integers_.one(howmany_), word(trial_.array(0)),
                                 integers_.one(in.stride), integers_.one(in.distance), output,
                                 integers_.one(out.stride), integers_.one(out.distance)});
    }
    const char* const direction = backward_ ? "_complex_to_real" : "_real_to_complex";
    fortran(family_ + "_f77" + (threaded ? "_threads" : "") + (one_ ? "_one" : "") +
                (halved_ ? direction : ""),
            words);
  }

  void ignore_spoiled_input(const CallLayout& in) {
    std::vector<Word> counts = in.counts;
    std::vector<Word> strides = in.strides;
    counts.back() = n_.back();
    const bool interleaved = in.distance == 1 && in.stride > 1;
    for (std::size_t d = interleaved ? 1 : 0; d + 1 < strides.size(); ++d) strides[d] *= 2;
    const Places results(counts, strides, 0, 1);
    trial_.ignore(0, Places(in.counts, in.strides, 0, halved_ ? 2 : 1),
                  in_place_ ? &results : nullptr);
  }

  RandomProblems& random_;
  Trial trial_;
  Integers integers_{true, sizeof(int)};
  const bool twice_ = random_.one_in(2);
  const bool real_ = random_.one_in(2);
  const bool many_sizes_ = !random_.one_in(3);
  const bool in_place_ = random_.one_in(2);
  const bool backward_ = random_.one_in(2);
  const bool one_ = random_.one_in(3);
  const bool halved_ = real_ && many_sizes_;
  const Word howmany_ = one_ ? 1 : random_.between(1, 4);
  const std::string family_ = std::string(real_ ? "rfftw" : "fftw") + (many_sizes_ ? "nd" : "");
  std::vector<Word> n_ =
      std::vector<Word>(static_cast<std::size_t>(many_sizes_ ? random_.between(1, 4) : 1));
  Word plan_ = 0;
};

}  // namespace

void fftw2_fortran_trial(RandomProblems& random, Precision precision) {
  Fftw2Trial(random, precision).run();
}

}  // namespace fftlift::test
