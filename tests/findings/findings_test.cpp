#include <attnlab/findings/findings.h>
#include <findings/invented_study.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace attnlab::findings::findings_tests {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

TEST_CASE("the findings say what is better, worse and unresolved", "[findings]") {
  InventedStudy study;
  study.state.metrics = {"exact", "bleu"};
  study.add_four_systems();
  const std::vector<std::string> findings = findings_of(study.report());
  REQUIRE(findings.size() == 5);
  CHECK_THAT(findings[0], ContainsSubstring("on test, the best mean is 95.00, from good."));
  CHECK(findings[1] == "good (+20.00) is better than base.");
  CHECK(findings[2] == "bad (-20.00) is worse than base.");
  CHECK_THAT(findings[3],
             StartsWith("alike (-1.67) is unresolved against base: the smallest gap") &&
                 ContainsSubstring("more seeds would help most"));
  // Only long sentences are ever wrong.
  CHECK(findings[4] ==
        "As sentences get longer, the difference from base gets better for good; worse for bad.");
  const std::string page = study.folder.read("report.html");
  CHECK(page.find(findings[1]) < page.find("<table"));
}

TEST_CASE("a trend that only one side's length shows names that side", "[findings]") {
  InventedStudy study;
  study.add_four_systems();
  for (size_t line = 0; line < study.text.sources.size(); ++line)
    study.text.sources[line] = line % 2 == 0 ? "a b c d" : "a b c d e f";
  archive_text(study.text, "hash", study.folder.path());
  CHECK_THAT(findings_of(study.report()).back(),
             ContainsSubstring("better for good (by the target's length); worse for bad (by the"));
}

TEST_CASE("in every metric the system with the fewest errors is the better one", "[findings]") {
  InventedStudy study;
  const std::string metric = GENERATE("bleu", "chrf", "chrf++", "exact", "wer", "cer", "ter");
  CAPTURE(metric);
  study.state.metrics = {metric};
  study.add_four_systems();
  const std::vector<std::string> findings = findings_of(study.report());
  CHECK(findings.at(0).ends_with("from good."));
  CHECK_THAT(findings.at(1), StartsWith("good") && ContainsSubstring("is better"));
  CHECK_THAT(findings.at(2), StartsWith("bad") && ContainsSubstring("is worse"));
  CHECK_THAT(findings.back(), ContainsSubstring("better for good; worse for bad"));
  CHECK_THAT(study.folder.read("paper/tabular.tex"), ContainsSubstring("good & 100 & \\textbf{"));
  CHECK(std::filesystem::exists(study.folder / "figures" / (metric + "-by-length-test.pdf")));
}

TEST_CASE("with data sets the mean is judged, and a single set that differs is named",
          "[findings]") {
  InventedStudy study;
  study.use_datasets({"x", "y"});
  study.add_seeds("base", 15, "x");
  study.add_seeds("base", 15, "y");
  study.add_seeds("uneven", 2, "x");
  study.add_seeds("uneven", 28, "y");
  const std::vector<std::string> findings = findings_of(study.report());
  CHECK_THAT(findings.at(0), ContainsSubstring("averaged over 2 data sets"));
  CHECK_THAT(findings.at(1), ContainsSubstring("is unresolved"));
  CHECK_THAT(findings.at(2),
             ContainsSubstring("uneven is better on x/test and uneven is worse on y"));
}

TEST_CASE("with several sets the widest gap is named if it is unresolved", "[findings]") {
  InventedStudy study;
  study.state.sets = {"test", "other"};
  study.state.metrics = {"exact"};
  study.add_seeds("base", 1);
  study.add_seeds("steady", 11);
  const auto findings = [&] {
    return fmt::format("{}", fmt::join(findings_of(study.tested()), " "));
  };
  CHECK_THAT(findings(), !ContainsSubstring("widest"));
  // On average it gets 19 more of the 60 sentences wrong.
  for (const int wrong : {0, 30, 30}) study.add("erratic", "base", wrong);
  CHECK_THAT(
      findings(),
      ContainsSubstring("The widest gap from base, of erratic on test (-31.67), is unresolved."));
}

TEST_CASE("the findings warn of a set that training has over a tenth of", "[findings]") {
  InventedStudy study;
  study.add_four_systems();
  int64_t& seen = study.state.systems[1].runs[2].result.scores["test"].seen;
  seen = 6;
  CHECK_THAT(findings_of(study.tested()).back(), !ContainsSubstring("training also has"));
  seen = 27;
  CHECK(findings_of(study.tested()).back() == "Reasons for care: training also has 45% of test.");
}

TEST_CASE("the method names the trials, the seeds, the signatures and the hardware", "[findings]") {
  InventedStudy study;
  study.add_four_systems();
  study.state.systems[1].tuning = {
      .trials = {{{{"lr", "1"}}, "finished", 5, 60}, {{{"lr", "2"}}, "diverged"}},
      .metric = "bleu",
      .seed = 9,
      .shortcuts = {{"epochs", "2"}}};
  CHECK_THAT(
      method_of(study.tested()),
      ContainsSubstring("good was tuned in 2 trials over lr, with the seed 9 and with epochs 2") &&
          ContainsSubstring("base, bad and alike were used as configured") &&
          ContainsSubstring("Each system was trained with the seeds 1, 2 and 3.") &&
          ContainsSubstring("BLEU (nrefs:1|case:mixed") && ContainsSubstring("Holm") &&
          ContainsSubstring("a core, cpu, fp32"));
}

}  // namespace
}  // namespace attnlab::findings::findings_tests
