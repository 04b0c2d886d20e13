#include <attnlab/findings/comparisons.h>
#include <attnlab/findings/findings.h>
#include <attnlab/findings/flags.h>
#include <findings/invented_study.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace attnlab::findings::verdict_tests {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string told(const Results& results) {
  return fmt::format("{}", fmt::join(findings_of(results), " "));
}

void check_no_verdict(const InventedStudy& study, const std::string& reason) {
  const Results results = study.report();
  CHECK(verdict_of(results, results.systems.at(1), "test") == Verdict::withheld);
  CHECK_THAT(told(results), ContainsSubstring(reason) && !ContainsSubstring("better") &&
                                !ContainsSubstring("best"));
  CHECK_THAT(study.folder.read("paper/tabular.tex"),
             !ContainsSubstring("*") && !ContainsSubstring("textbf"));
  CHECK_THAT(study.folder.read("results.md"), !ContainsSubstring("p (Holm)"));
  CHECK_FALSE(exists(study.folder / "figures/bleu-differences-test.svg"));
}

TEST_CASE("one run a side gives scores and no verdict", "[verdicts]") {
  InventedStudy study;
  study.add("base", "", 25);
  study.add("lucky", "base", 1);
  check_no_verdict(study, "one model a side");
}

TEST_CASE("seeds that trained nothing are one model", "[verdicts]") {
  InventedStudy study;
  for (int seed = 0; seed < 3; ++seed) study.add("base", "", 25).result.updates = 0;
  for (int seed = 0; seed < 3; ++seed) study.add("narrow", "base", 1).result.updates = 0;
  check_no_verdict(study, "one model a side");
}

TEST_CASE("the survivors of a failed seed win nothing, and the paper says so", "[verdicts]") {
  InventedStudy study;
  study.add_seeds("base", 25);
  study.add_seeds("frail", 2);
  study.state.systems[1].missing = {{4, "frail/seed-4", "failed", "it diverged"}};
  check_no_verdict(study, "seeds failed");
  CHECK_THAT(study.folder.read("paper/tabular.tex"), ContainsSubstring("& F \\\\"));
  CHECK_THAT(study.folder.read("paper/table.tex"), ContainsSubstring("seeds failed"));
}

TEST_CASE("a verdict names a rate that was shared, and a budget that was short", "[verdicts]") {
  InventedStudy study;
  study.add_seeds("base", 25);
  study.add_seeds("good", 2);
  for (System& system : study.state.systems) system.settings["train.optimizer.lr"] = "0.002";
  CHECK_THAT(told(study.report()), ContainsSubstring("than base, at a shared learning rate."));
  CHECK_THAT(study.folder.read("paper/table.tex"), ContainsSubstring("at a shared learning rate"));

  for (System& system : study.state.systems) system.tuning.winner["train.optimizer.lr"] = "0.002";
  CHECK_THAT(told(study.tested()), ContainsSubstring("is better than base."));
  // One row cannot show that a run has converged.
  study.set_log(study.state.systems[0].runs[0], "dev_loss", {{100, 2}});
  CHECK_THAT(told(study.tested()),
             ContainsSubstring("than base, at a budget at which runs were still improving."));
}

TEST_CASE("the page and the paper name no folder and few sentences", "[verdicts]") {
  InventedStudy study;
  study.add_four_systems();
  study.state.title = "Who <sees> what";
  study.state.systems[0].label = "Plain & simple";
  study.state.systems[0].settings["data.train.source"] = "\"/home/ada lovelace/one/train.en\"";
  study.state.systems[1].settings["data.train.source"] = "/home/ada lovelace/two/train.en";
  study.state.systems[1].name = "good-_home_ada lovelace_two_train.en";
  study.state.systems[1].missing = {{4, "good/seed-4", "stale", "/srv/ada/c.yaml:3: it changed"}};
  std::filesystem::remove(study.folder / "bad/seed-1/test/test.hyp");
  const Results results = study.report();
  const std::string page = study.folder.read("report.html");
  CHECK_THAT(page, !ContainsSubstring("lovelace") && !ContainsSubstring("/srv/") &&
                       !ContainsSubstring(study.folder.path().string()) &&
                       ContainsSubstring("train.en (2)") && ContainsSubstring("c.yaml:3"));
  CHECK_THAT(page, ContainsSubstring("<h1>Who &lt;sees&gt; what</h1>") &&
                       ContainsSubstring("than Plain &amp; simple") &&
                       ContainsSubstring("test BLEU"));
  CHECK(std::ranges::count_if(study.text.sources, [&](const std::string& line) {
          return page.find(line) != std::string::npos;
        }) <= 3);
  CHECK_THAT(study.folder.read("sentences.html"), ContainsSubstring(study.text.sources.back()));
  CHECK(results.systems[1].missing[0].cause.starts_with("/srv/ada/"));
  CHECK_THAT(study.folder.read("results.csv"), ContainsSubstring("\nbase,test,"));
}

}  // namespace
}  // namespace attnlab::findings::verdict_tests
