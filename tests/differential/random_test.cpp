// Seeded random calls give the same alone as under fftlift: results, statuses, inputs and gaps.
#include <cstdlib>

#include "differential/libraries.hpp"
#include "differential/record.hpp"
#include "programs/expectations.hpp"

namespace fftlift::test {
namespace {

int trials() { return trials_or(500); }

Outcome run_caller(const std::string& preloading, const std::string& interface, bool wide) {
  Outcome outcome = run("MKL_THREADING_LAYER=sequential LD_PRELOAD=" + preloading + " " +
                        program("tests/differential_caller") + " " + interface + " " +
                        std::to_string(trials()) + (wide ? " ilp64" : "") + " 3>&1 >&2");
  EXPECT_EQ(outcome.status, 0) << preloading << "\n" << outcome.err;
  return outcome;
}

// Returns how many trials were compared.
template <class Excuse>
int expect_same(const std::string& title, const Outcome& alone, const Outcome& lifted,
                bool statuses_too, Excuse is_excused) {
  const std::vector<Record> expected = records_in(alone.out);
  const std::vector<Record> found = records_in(lifted.out);
  EXPECT_EQ(found.size(), expected.size()) << title;
  int compared = 0;
  int differing = 0;
  for (std::size_t i = 0; i < std::min(expected.size(), found.size()); ++i) {
    if (is_excused(expected[i])) continue;
    ++compared;
    const bool same_words =
        statuses_too ? found[i].text == expected[i].text : !found[i].says("refused");
    const std::string difference =
        same_words ? difference_in_memory(expected[i], found[i]) : found[i].text;
    if (!difference.empty() && ++differing <= 5)
      ADD_FAILURE() << title << ", trial " << i << "\n" << expected[i].text << "\n" << difference;
  }
  std::printf("%s: %d of %zu trials compared, %d differ; %.0f calls on the device\n", title.c_str(),
              compared, expected.size(), differing, lifted.reported("gpu_calls"));
  return compared;
}

void expect_served(const Outcome& lifted) {
  EXPECT_GT(lifted.reported(has_device() ? "gpu_calls" : "cpu_calls"), trials() / 5) << lifted.err;
}

void expect_same_over(const std::string& title, const std::string& library,
                      const std::string& interface, bool wide = false) {
  const Outcome alone = run_caller(library, interface, wide);
  const Outcome lifted = run_caller(all_of_fftlift() + ":" + library, interface, wide);
  // CONTACT needs these layouts to be dense.
  const bool corrects = has(title, "2026.2");
  const auto is_corrected = [&](const Record& record) {
    return corrects && record.says("default rows overlap");
  };
  EXPECT_GT(expect_same(title + ", " + interface, alone, lifted, true, is_corrected),
            trials() * 9 / 10);
  EXPECT_EQ(lifted.err, alone.err);
  if (interface != "fftw2") expect_served(lifted);
}

TEST(Differential, Fftw3) { expect_same_over("FFTW 3", "libfftw3.so.3:libfftw3f.so.3", "fftw3"); }

TEST(Differential, Fftw2) {
  if (!has_fftw2()) GTEST_SKIP() << "needs FFTW 2";
  expect_same_over("FFTW 2", "librfftw.so.2:libfftw.so.2", "fftw2");
}

TEST(Differential, Fftw2sFortranNamesInItsPlaceAndAheadOfIt) {
  if (!has_fftw2()) GTEST_SKIP() << "needs FFTW 2";
  for (const std::string s : {"", "s"}) {
    std::string real;
    for (const char* const part : {"rfftw_threads", "fftw_threads", "rfftw", "fftw"})
      real.append(":lib").append(s).append(part).append(".so.2");
    const std::string ours = "libfftlift.so:" + program("lib/libfftlift_" + s + "fftw2.so");
    const Outcome alone = run_caller(real, s + "f77", false);
    for (const std::string& libraries : {ours, ours + real}) {
      const Outcome lifted = run_caller(libraries, s + "f77", false);
      expect_same(s + "fftw 2 in Fortran", alone, lifted, true,
                  [](const Record&) { return false; });
      EXPECT_EQ(lifted.err, "");
      if (has_device() || libraries == ours) expect_served(lifted);
    }
    // The library of the other precision stands aside.
    const Outcome other = run_caller(
        program(s.empty() ? "lib/libfftlift_sfftw2.so" : "lib/libfftlift_fftw2.so") + real,
        s + "f77", false);
    EXPECT_TRUE(other.out == alone.out);
  }
}

TEST(Differential, MklThroughBothInterfacesAndBothWidths) {
  if (test_mkls().empty()) GTEST_SKIP() << without_mkl;
  for (const Mkl& mkl : test_mkls()) {
    for (const char* const interface : {"fftw3", "dfti"}) {
      expect_same_over(mkl.name(), mkl.runtime, interface);
      expect_same_over(mkl.name() + " ILP64", mkl.layers("gf_ilp64"), interface, true);
    }
  }
}

// A program with a static MKL exports its version, and no more. What MKL refuses, fftlift may take.
TEST(Differential, DftiRelinkedAheadOfAStaticMkl) {
  if (test_mkls().empty()) GTEST_SKIP() << without_mkl;
  for (const Mkl& mkl : test_mkls()) {
    const Scratch scratch;
    const std::string version = scratch.path("libversion.so");
    ASSERT_EQ(run("echo 'mkl_serv_get_version_string(char* text) { strcpy(text, \"" +
                  mkl.version() + "\"); }' | cc -w -shared -fPIC -x c - -o " + version)
                  .status,
              0);
    for (const bool wide : {false, true}) {
      const Outcome alone = run_caller(mkl.layers(wide ? "gf_ilp64" : "gf_lp64"), "dfti", wide);
      const Outcome lifted =
          run_caller("libfftlift.so:" +
                         program(wide ? "lib/libfftlift_dfti_ilp64.so" : "lib/libfftlift_dfti.so") +
                         ":" + version,
                     "dfti", wide);
      const auto is_undefined = [](const Record& record) {
        return record.says("refused") || record.says("overlap") || record.says("not Hermitian") ||
               record.says("two layouts");
      };
      EXPECT_GT(expect_same("in place of " + mkl.name() + (wide ? " ILP64" : ""), alone, lifted,
                            false, is_undefined),
                trials() / 3);
      expect_served(lifted);
    }
  }
}

}  // namespace
}  // namespace fftlift::test
