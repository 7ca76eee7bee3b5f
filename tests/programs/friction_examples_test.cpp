#include <algorithm>
#include <cmath>
#include <regex>

#include "programs/expectations.hpp"

namespace fftlift::test {
namespace {

class FrictionExample : public testing::Test {
 protected:
  // Returns the case file of a sphere, with inputs and no results.
  static std::string case_text(const std::string& motion, const std::string& previous = "none") {
    std::ostringstream text;
    text << "# kind shift\n# mx 9\n# my 7\n# xl -3.6\n# yl -3.5\n# dx 0.8\n# dy 1.0\n# nu1 0.28\n# "
            "nu2 0.28\n"
            "# G1 82000.0\n# G2 82000.0\n# mu 0.3\n# approach 0.02\n"
         << motion << "\n# phi 0\n# dq 0\n# previous " << previous
         << "\n# columns ix iy state gap pn px py slip\n";
    for (int j = -3; j <= 3; ++j) {
      for (int i = -4; i <= 4; ++i)
        text << i + 5 << " " << j + 4 << " 0 " << (0.64 * i * i + j * j) / 900 << " 0 0 0 0\n";
    }
    return text.str();
  }
  static std::string changed(const std::string& text, const char* pattern, const char* to) {
    return std::regex_replace(text, std::regex(pattern), to);
  }

  static std::string utf16(const std::string& ascii) {
    std::string bytes = "\xff\xfe";
    for (const char each : ascii) bytes += {each, '\0'};
    return bytes;
  }

  Outcome solve(const std::string& arguments) const {
    return run("env -C " + scratch.folder() + " FFTLIFT_REPORT=$PWD/.report " +
               program("examples/contact_friction") + " " + arguments);
  }
  Outcome solve_text(const std::string& text) const {
    write_file(scratch.path("case"), text);
    write_file(scratch.path("result"), "");
    return solve("case result");
  }
  std::string file(const std::string& name) const { return read_file(scratch.path(name)); }
  double total(const std::string& name, const std::string& key) const {
    return Outcome{0, file(name), "", ""}.printed("# " + key);
  }

  const Scratch scratch;
  const std::string clean = case_text("# xi 0.004\n# eta 0");
};

TEST_F(FrictionExample, ItsOwnCaseIsDrawn) {
  const Outcome outcome = solve("");
  EXPECT_TRUE(served(outcome, 1 + 80));  // The section has so many depths.
  EXPECT_EQ(file("contact_friction.ppm").rfind("P6 720 560", 0), 0U);
}

TEST_F(FrictionExample, AResultIsACaseAndAForceMayStandForItsCreepage) {
  ASSERT_TRUE(served(solve_text(clean), 1));
  const std::string first = file("result");
  // This is Cattaneo's solution.
  EXPECT_NEAR(total("result", "Fx") / (0.3 * total("result", "Fn")), -0.706, 0.02);
  solve_text(first);
  EXPECT_EQ(file("result"), first);
  solve_text(changed(first, "# (xi|approach) .*\n", ""));
  EXPECT_NEAR(total("result", "xi"), 0.004, 1e-8);
  EXPECT_NEAR(total("result", "approach"), 0.02, 1e-8);
}

TEST_F(FrictionExample, AHistoryIsReadOrSolvedAndAFailureSpoilsNoOtherCase) {
  write_file(scratch.path("one.txt"), clean);
  write_file(scratch.path("gr\u00f6\u00dfer\u20131.txt"), clean);
  write_file(scratch.path("two.txt"), case_text("# xi -0.003\n# eta 0", "gr\u00f6\u00dfer\u20131"));
  write_file(scratch.path("later.txt"), case_text("# xi -0.003\n# eta 0", "one.out"));
  write_file(scratch.path("bad.txt"), case_text("# Fx 1e6\n# eta 0"));
  EXPECT_TRUE(said_once(solve("--draw later.txt a bad.txt b one.txt one.out"), 1,
                        "bad.txt: a tangential force"));
  // This is Mindlin's solution.
  EXPECT_NEAR(total("a", "Fx") / (0.3 * total("a", "Fn")), -0.706 + 2 * 0.298, 0.02);
  EXPECT_TRUE(file("b").empty() && !file("a.ppm").empty());
  EXPECT_TRUE(served(solve("later.txt c"), 1));
  EXPECT_TRUE(served(solve("two.txt d"), 2));
  for (const char* const name : {"c", "d"})
    EXPECT_NEAR(total(name, "Fx") / total("a", "Fx"), 1, 1e-6);
}

TEST_F(FrictionExample, AFileAsPeopleSaveItGivesTheSameResult) {
  solve_text(clean);
  const std::string expected = file("result");
  for (const std::string& text :
       {"\xef\xbb\xbf" + changed(clean, "\n", "\r\n\r\n"), changed(clean, " ", "\t"), utf16(clean),
        changed(changed(clean, " ", "\u00a0"), "-3", "\u22123"),
        changed(changed(changed(clean, " ", "\u2009"), "-3", "\u20133"), "shift",
                "\u201cshift\u201d"),
        "Gr\xf6\xdf"
        "ere Kugel\n" +
            clean,
        changed(clean, " ", ","), changed(changed(clean, " ", ";"), "\\.", ","),
        changed(clean, "\\.", ","), changed(clean, " 0 0 0 0\n", "\n"),
        "Case 2\n" + changed(clean, "# dq", "! Approach 2\n# this is a comment\n# dq"),
        "3 cases of a sphere\n" + changed(clean, "# kind shift", "KIND = Shift  # or steady"),
        changed(changed(clean, "# columns.*", "Gap,IY,IX"), "\n(\\d) (\\d) 0 (\\S+) .*",
                "\n$3,$2,$1")}) {
    EXPECT_EQ(solve_text(text).err, "") << text;
    EXPECT_EQ(file("result"), expected) << text;
  }
}

TEST_F(FrictionExample, AFaultyFileGetsAMessageThatNamesTheCause) {
  for (const auto& [pattern, to, part] :
       {std::tuple{"# mu .*", "", "no line \"# mu VALUE\""},
        {"82000.0", "82,000", "line 10: for g1, the comma"},
        {"dx 0.8", "dx 0.8 mm", "\"0.8 mm\" is not a finite number"},
        {"xl -", "xl \x96", "is not a finite number"},
        {"82000.0", "8.2\u00d710\u2074", "is not a finite number"},
        {"# mu 0.3", "# mu 0.3\n# MU 0.4", "another value on line 12"},
        {"mu 0.3", "mu -0.3", "cannot be negative"},
        {"mx 9", "mx 9000000", "limit of 16777216"},
        {"\n2 1 ", "\n1 1 ", "comes twice"},
        {"\n2 1 .*", "", "no line for the element ix = 2, iy = 1"},
        {"\n2 1 0 \\S+", "\n2 1 0 NaN", "line 21: for the gap"},
        {"\n2 1 0", "\n2 1", "7 values for 8 columns"},
        {"previous", "previus", "line 18: the key \"previus\" is unknown"},
        {"# dq 0", "# hardnes 500", "the key \"hardnes\" is unknown"},
        {"py slip", "py \u03bc", "the column \"\u03bc\" is unknown"},
        {"py slip", "py mue", "the column \"mue\" is unknown"},
        {"^([^]*)# approach 0.02", "Approach 2\n$1# Fn 9000", "line 1: this could be a title"},
        {"^([^]*)# approach 0.02", "# Approach 2\n$1# Fn 9000", "line 1: this could be a title"},
        {"# dq 0", "# layer_h 0.1", "no line \"# layer_g VALUE\""},
        {"# dq 0", "# law coulombe", "the law is not"},
        {"none", "lost", "lost.txt, which does not exist"},
        {"none", "case", "run in a circle"}}) {
    EXPECT_TRUE(said_once(solve_text(changed(clean, pattern, to)), 1, part)) << part;
  }
  EXPECT_TRUE(said_once(solve("case"), 1, "CASE RESULT"));
  EXPECT_TRUE(said_once(solve("missing result"), 1, "missing"));
}

TEST_F(FrictionExample, NoInputIsOverwrittenAndAFullDiskIsAFailure) {
  write_file(scratch.path("g1.txt"), clean);
  write_file(scratch.path("g2.txt"), case_text("# xi -0.003\n# eta 0", "a.out"));
  EXPECT_TRUE(said_once(solve("g1.txt g2.txt"), 1, "g2.txt would overwrite a case"));
  write_file(scratch.path("g3.txt"), utf16(clean));
  EXPECT_TRUE(said_once(solve("g1.txt g3.txt"), 1, "g3.txt would overwrite a case"));
  EXPECT_TRUE(said_once(solve("g1.txt ./g1.txt"), 1, "would overwrite an input"));
  EXPECT_TRUE(said_once(solve("g2.txt ./a.out"), 1, "run in a circle"));
  EXPECT_TRUE(said_once(solve("g1.txt b g1.txt ./b"), 1, "the result of two cases"));
  EXPECT_TRUE(said_once(solve("g1.txt /dev/full"), 1, "cannot write /dev/full: No space left"));
  EXPECT_EQ(file("g1.txt"), clean);

  // An older a.out is replaced, and this run's is the step before.
  write_file(scratch.path("older"), case_text("# xi 0\n# eta 0.004"));
  ASSERT_EQ(solve("older a.out").status, 0);
  ASSERT_EQ(solve("g2.txt b g1.txt ./a.out").status, 0);
  EXPECT_NEAR(total("b", "Fy"), 0, 1e-3);
}

TEST_F(FrictionExample, TheLawsAndTheirFieldsPassThroughAResult) {
  const std::string laws =
      "\n# law rational\n# m1 0.1\n# h1 0.01\n# memory 0.01\n# layer_G 8200\n# layer_h 0.01\n"
      "# layer_yield 50\n# layer_hardening 20000\n# hardness 400";
  const auto with_fields = [&](const std::string& text) {
    return changed(changed(changed(text, "state gap .*", "state gap mu wx missing"), " 0 0 0 0\n",
                           " 0.2 1e-4 0\n"),
                   "\n5 4 .*", "\n5 4 0 NaN 0.2 0 1");
  };
  write_file(scratch.path("one"), with_fields(case_text("# xi 0.004\n# eta 0" + laws)));
  write_file(scratch.path("two"), with_fields(case_text("# Fx_share 0.5\n# eta 0" + laws, "a")));
  ASSERT_TRUE(served(solve("one a two b"), 2));
  EXPECT_NEAR(total("b", "Fx") / total("b", "Fn"), 0.5 * (0.2 + 0.1), 1e-6);
  EXPECT_TRUE(total("a", "flow") > 0 && has(file("a"), "\n5 4 0 0 0 ") && has(file("a"), " 400 "));
  ASSERT_TRUE(served(solve("b c"), 1));
  EXPECT_NEAR(total("c", "Fx") / total("b", "Fx"), 1, 1e-5);
}

TEST_F(FrictionExample, TheStressIsWrittenAndDrawn) {
  write_file(scratch.path("case"), case_text("# xi 0\n# eta 0"));
  write_file(scratch.path("points"), "X;Y;Z\r\n0;0;1,44\r\n\r\n");
  const Outcome outcome = solve("--section --depths 0,1.44 --points points case result");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const double hertz = 0.62 * 1.5 * total("result", "Fn") / (9 * M_PI);
  EXPECT_NEAR(outcome.printed("result.stress: the greatest von Mises stress is") / hertz, 1, 0.03);
  const std::string table = file("result.stress");
  EXPECT_EQ(std::count(table.begin(), table.end(), '\n'), 1 + 2 * 63 + 1);
  EXPECT_EQ(file("result.section.ppm").rfind("P6 720 480", 0), 0U);
  write_file(scratch.path("points"), "Points of case 2\nname,z,y,x\nbelow,1.44,0,0\n");
  ASSERT_EQ(solve("--depths 0,1.44 --points points case result").err, "");
  EXPECT_EQ(file("result.stress"), table);
  write_file(scratch.path("points"), "x y z\nNaN 0 1\n0 0 1\n");
  EXPECT_TRUE(said_once(solve("--points points case result"), 1, "line 2: for x"));
  write_file(scratch.path("points"), "0 0 1\n0 1\n");
  EXPECT_TRUE(said_once(solve("--points points case result"), 1, "line 2: a point needs"));
}

TEST_F(FrictionExample, TheCreepTableRunsFromTheLinearTheoryToFullSlip) {
  const Outcome outcome = run(program("examples/creep_table") + " " + scratch.path("csv") + " 9");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_GE(outcome.reported(has_device() ? "gpu_calls" : "cpu_calls"), 1);
  EXPECT_TRUE(has(outcome.err, "#] 3220 of 3220"));
  const std::string csv = file("csv");
  EXPECT_EQ(std::count(csv.begin(), csv.end(), '\n'), 3221);
  const auto fx_at = [&](const std::string& xi) {
    const std::string key = "\n1.000000," + xi + ",0.000000,0.000000,";
    return std::stod(csv.substr(csv.find(key) + key.size(), 12));
  };
  EXPECT_NEAR(fx_at("0.050000") / -0.05, 4.12, 0.3);
  EXPECT_NEAR(fx_at("1.100000"), -1, 2e-3);
}

TEST_F(FrictionExample, TheReportGivesABatchNoShape) {
  write_file(scratch.path("case"), case_text("# xi 0.004\n# eta 0"));
  const Outcome outcome = run("env -C " + scratch.folder() + " FFTLIFT_REPORT=1 " +
                              program("examples/contact_friction") + " case first case second");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_TRUE(has(outcome.err, "patches double")) << outcome.err;
  EXPECT_FALSE(has(outcome.err, "1x1")) << outcome.err;
}

}  // namespace
}  // namespace fftlift::test
