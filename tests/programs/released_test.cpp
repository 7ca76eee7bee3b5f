// A program written for a release works in every later one. The files in tests/released stand for
// such programs, so a release may add to them, and none may change what is there.
#include <filesystem>
#include <nlohmann/json.hpp>

#include "programs/expectations.hpp"

namespace fftlift::test {
namespace {

void expect_all_of(const std::string& list, const std::set<std::string>& found) {
  const std::set<std::string> released = words(read_file(build_path("tests/released/" + list)));
  ASSERT_FALSE(released.empty()) << list;
  for (const std::string& word : released)
    EXPECT_EQ(found.count(word), 1U) << word << " of " << list;
}

// Such as "/problems/shape:number", without the indices into lists.
// NOLINTNEXTLINE(misc-no-recursion)
void add_fields(const nlohmann::json& value, const std::string& path,
                std::set<std::string>& fields) {
  fields.insert(path + ":" + value.type_name());
  if (!value.is_structured()) return;
  for (const auto& item : value.items())
    add_fields(item.value(), value.is_object() ? path + "/" + item.key() : path, fields);
}

TEST(Released, NamesAreStillExported) {
  for (const std::string library :
       {"libfftlift", "libfftlift_dfti", "libfftlift_solvers", "libfftlift_mpi"}) {
    if (library == "libfftlift_mpi" && FFTLIFT_HAS_MPI == 0) continue;
    expect_all_of(library + ".txt", exports_of(library + ".so.0"));
  }
}

TEST(Released, ACProgramWorksAsItWasBuiltAndWhenItIsBuiltAgain) {
  for (const char* const caller : {"tests/released_binary", "tests/released_source"}) {
    const Outcome outcome = run((FFTLIFT_HAS_MPI != 0 ? mpirun(1) : "") + program(caller));
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    EXPECT_EQ(outcome.reported("gpu_calls") >= 46, has_device());
  }
}

TEST(Released, AFortranProgramCompilesAndWorks) {
  if (!std::filesystem::exists(build_path("tests/released_fortran")))
    GTEST_SKIP() << "needs Fortran";
  const Outcome outcome = run(program("tests/released_fortran"));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.reported("gpu_calls"), has_device() ? 8 : 0);
}

TEST(Released, TheReportHasEveryFieldWithItsType) {
  if (!has_device()) GTEST_SKIP() << "needs a device";
  const Outcome outcome = run("FFTLIFT_VERIFY=1 " + (FFTLIFT_HAS_MPI != 0 ? mpirun(1) : "") +
                              program("tests/released_binary"));
  std::set<std::string> fields;
  add_fields(nlohmann::json::parse(outcome.report), "", fields);
  // Three small calls always get advice: that they are little of the run, or less than planning
  // them.
  add_fields(
      nlohmann::json::parse(run("FFTLIFT_ROUTE=cpu " + program("tests/c_caller_relinked")).report),
      "", fields);
  expect_all_of("report.txt", fields);
}

TEST(Released, EachFlagSetsItsVariable) {
  const Outcome outcome =
      run(program("bin/fftlift") +
          " run --verify --route=cpu --memory 2G --threads 3 --device 1 --no-pin --no-dfti"
          " --fftw /opt --json /tmp/x env | grep ^FFTLIFT_ | cut -c9-");
  const std::set<std::string> set = words(outcome.out);
  for (const std::string& wanted :
       words("VERIFY=1 ROUTE=cpu MEMORY=2G THREADS=3 DEVICE=1 PIN=0 FFTW=/opt REPORT=/tmp/x"))
    EXPECT_EQ(set.count(wanted), 1U) << wanted << outcome.err;
}

}  // namespace
}  // namespace fftlift::test
