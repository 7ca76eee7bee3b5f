// FFTW 2's Fortran names.
#include <array>

#include "differential/trial.hpp"

namespace fftlift::test {
namespace {

// One array of a call: its batch, and then its axes, slowest first.
struct Layout {
  Layout(RandomProblems& random, Word howmany, std::vector<Word> sizes, Word last_pitch)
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

}  // namespace

void fftw2_fortran_trial(RandomProblems& random, Precision precision) {
  Trial trial(precision);
  Integers integers(true, sizeof(int));
  // Debian's FFTW 2 has only the first spelling.
  const auto fortran = [twice = random.one_in(2)](const std::string& stem,
                                                  const std::vector<Word>& words) {
    call(stem + (twice && function_named("fftw_sizeof_fftw_real") == nullptr ? "__" : "_"), words);
  };
  const bool real = random.one_in(2), many_sizes = !random.one_in(3), in_place = random.one_in(2);
  const bool backward = random.one_in(2), halved = real && many_sizes;
  const int rank = many_sizes ? random.between(1, 4) : 1;
  std::vector<Word> n(static_cast<std::size_t>(rank));
  for (Word& size : n) size = random.between(1, std::array{200, 16, 6, 4}.at(n.size() - 1));

  const std::string family = std::string(real ? "rfftw" : "fftw") + (many_sizes ? "nd" : "");
  const bool by_rank = (rank == 2 || rank == 3) && random.one_in(2);
  Word plan = 0;
  std::vector<Word> words{word(&plan)};
  if (many_sizes && !by_rank)
    words.insert(words.end(), {integers.one(rank), integers.list({n.rbegin(), n.rend()})});
  for (auto size = n.rbegin(); (by_rank || !many_sizes) && size != n.rend(); ++size)
    words.push_back(integers.one(*size));
  words.insert(words.end(), {integers.one(backward ? 1 : -1), integers.one(in_place ? 8 : 0)});
  fortran((by_rank ? family.substr(0, family.size() - 2) + std::to_string(rank) + "d" : family) +
              "_f77_create_plan",
          words);
  trial.note(family + (in_place ? " in place" : "") + (backward ? " backward" : ""), n);

  const bool one = random.one_in(3), threaded = random.one_in(4);
  const Word howmany = one ? 1 : random.between(1, 4);
  const Word half = n.back() / 2 + 1;
  const auto layout_of = [&](bool spectrum) {
    std::vector<Word> sizes = n;
    if (halved && spectrum) sizes.back() = half;
    for (;;) {
      Layout made(random, howmany, sizes,
                  halved && !spectrum && in_place ? 2 * half : sizes.back());
      if (!one || made.stride == 1) return made;
    }
  };
  const Layout in = layout_of(backward), out = layout_of(!backward);
  trial.note(threaded ? "threads" : "",
             {howmany, in.stride, in.distance, out.stride, out.distance});
  if (halved && backward) trial.make_hermitian(random, in.counts, in.strides, 1, n.back(), 0, 2);

  words = {word(&plan)};
  if (threaded) words.insert(words.begin(), integers.one(1));
  // In place, the output is scratch, or absent.
  const Word output = in_place ? 0 : word(trial.array(1));
  if (one) words.insert(words.end(), {word(trial.array(0)), output});
  if (!one) {
    words.insert(words.end(), {integers.one(howmany), word(trial.array(0)), integers.one(in.stride),
                               integers.one(in.distance), output, integers.one(out.stride),
                               integers.one(out.distance)});
  }
  const char* const direction = !halved ? "" : backward ? "_complex_to_real" : "_real_to_complex";
  fortran(family + "_f77" + (threaded ? "_threads" : "") + (one ? "_one" : "") + direction, words);
  fortran(family + "_f77_destroy_plan", {word(&plan)});

  if (!real || !backward || (in_place && !halved)) return;
  std::vector<Word> counts = in.counts, strides = in.strides;
  counts.back() = n.back();
  for (std::size_t d = 0; d + 1 < strides.size(); ++d)
    strides[d] *= d == 0 && in.distance == 1 && in.stride > 1 ? 1 : 2;
  const Places results(counts, strides, 0, 1);
  trial.ignore(0, Places(in.counts, in.strides, 0, halved ? 2 : 1), in_place ? &results : nullptr);
}

}  // namespace fftlift::test
