// The doctor's reading of programs, in this process so that the sanitizers see it.
#include <gtest/gtest.h>
#include <unistd.h>

#include <random>

#include "base/error.hpp"
#include "base/loaded_objects.hpp"
#include "cli/doctor/elf_file.hpp"
#include "support/subprocess.hpp"

namespace fftlift::test {
namespace {

class Elf : public testing::Test {
 protected:
  // A program that needs libnear.so beside it, which needs FFTW, and libgone.so, which is nowhere.
  void SetUp() override {
    const Outcome built = run(
        "cd '" + scratch.folder() +
        "' && echo 'near() { fftw_cleanup(); }' >near.c && "
        "echo 'main() { near(); }' >main.c && cc -w near.c -shared -fPIC -lfftw3 -o libnear.so && "
        "cc -w near.c -shared -fPIC -o libgone.so && "
        "cc -w main.c -L. -Wl,--no-as-needed -lnear -lgone -lfftw3f -Wl,-rpath,'$ORIGIN' -o main "
        "&& rm libgone.so && mkdir far && ln -s ../main far/link");
    ASSERT_EQ(built.status, 0) << built.err;
  }

  const Scratch scratch;
};

TEST_F(Elf, TheLinkMapIsInTheLoadersOrderEvenThroughALink) {
  const cli::LinkMap map(scratch.path("far/link"));
  std::string names;
  for (const cli::ElfFile& file : map.files) names += file.path.substr(file.path.rfind('/'));
  EXPECT_EQ(names.substr(0, 56), "/link/libnear.so/libfftw3f.so.3/libc.so.6/libfftw3.so.3/");
  EXPECT_EQ(map.missing, std::vector<std::string>{"libgone.so"});
  EXPECT_EQ(map.files.at(1).imports, std::vector<std::string>{"fftw_cleanup"});
  EXPECT_TRUE(map.files.at(4).has_fftw_inside && !map.files.at(0).has_fftw_inside);
}

// The headers and tables lie at the two ends.
TEST_F(Elf, ADamagedFileIsReadOrRefused) {
  const std::string whole = read_file(scratch.path("main"));
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string bytes = whole;
    for (int hit = 0; hit < 8; ++hit) {
      const std::size_t place = random() % 2000;
      bytes[hit % 2 == 0 ? place : bytes.size() - 1 - place] = static_cast<char>(random());
    }
    if (trial % 10 == 0) bytes.resize(random() % bytes.size());
    write_file(scratch.path("damaged"), bytes);
    try {
      trial % 50 == 1 ? void(cli::LinkMap(scratch.path("damaged")))
                      : void(cli::ElfFile(scratch.path("damaged")));
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 200);
  EXPECT_LT(refused, 1800);
}

TEST(LoadedObjects, AnImportCanBeRedirected) {
  pid_t (*const imposter)() = [] { return -7; };
  loaded_objects().front().redirect("getpgrp", reinterpret_cast<const void*>(imposter));
  EXPECT_EQ(getpgrp(), -7);
}

}  // namespace
}  // namespace fftlift::test
