#include <attnlab/report/findings.h>
#include <report/invented_study.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace attnlab::report::findings_tests {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

/// Three seeds, which get `wrong` sentences wrong, one fewer and one more.
void add_seeds(InventedStudy& study, const std::string& name, int wrong,
               const std::string& dataset = "") {
  for (const int more : {-1, 0, 1}) {
    study.add(name, name == "base" ? "" : "base", wrong + more, dataset);
  }
}

void add_four_systems(InventedStudy& study) {
  add_seeds(study, "base", 15);
  add_seeds(study, "good", 3);
  add_seeds(study, "bad", 27);
  add_seeds(study, "alike", 16);
}

TEST_CASE("the findings say what is better, worse and unresolved", "[report]") {
  InventedStudy study;
  study.results.metrics = {"exact", "bleu"};
  add_four_systems(study);
  const std::vector<std::string> findings = findings_of(study.report());
  REQUIRE(findings.size() == 4);
  CHECK_THAT(findings[0], ContainsSubstring("on test, the best mean is 95.00, from good."));
  CHECK(findings[1] == "good (+20.00) is better than base.");
  CHECK(findings[2] == "bad (-20.00) is worse than base.");
  CHECK_THAT(findings[3],
             StartsWith("alike (-1.67) is unresolved against base: the smallest gap") &&
                 ContainsSubstring("more seeds would help most"));
  const std::string page = study.folder.read("report.html");
  CHECK(page.find(findings[1]) < page.find("<table"));
}

TEST_CASE("in every metric the system with the fewest errors is the better one", "[report]") {
  InventedStudy study;
  const std::string metric = GENERATE("bleu", "chrf", "chrf++", "exact", "wer", "cer", "ter");
  CAPTURE(metric);
  study.results.metrics = {metric};
  add_four_systems(study);
  const std::vector<std::string> findings = findings_of(study.report());
  CHECK(findings.at(0).ends_with("from good."));
  CHECK_THAT(findings.at(1), StartsWith("good") && ContainsSubstring("is better"));
  CHECK_THAT(findings.at(2), StartsWith("bad") && ContainsSubstring("is worse"));
  CHECK_THAT(study.folder.read("paper/tabular.tex"), ContainsSubstring("good & 100 & \\textbf{"));
  CHECK(std::filesystem::exists(study.folder / "figures" / (metric + "-by-length-test.pdf")));
}

TEST_CASE("a paper's table has the best in bold, a mark for each finding, and a label",
          "[report]") {
  InventedStudy study;
  study.results.metrics = {"exact"};
  add_four_systems(study);
  study.report();
  const std::string tabular = R"(\begin{tabular}{lrr}
\toprule
System & Parameters & test \\
\midrule
base & 100 & 75.00 $\pm$ 1.67 \\
good & 100 & \textbf{95.00 $\pm$ 1.67}\rlap{$^*$} \\
bad & 100 & 55.00 $\pm$ 1.67\rlap{\textsuperscript{\dag{}}} \\
alike & 100 & 73.33 $\pm$ 1.67 \\
\bottomrule
\end{tabular})";
  CHECK(study.folder.read("paper/tabular.tex").ends_with("\n" + tabular + "\n"));
  CHECK_THAT(study.folder.read("paper/table.tex"),
             ContainsSubstring(tabular) && ContainsSubstring("\\label{tab:results}"));
  CHECK_THAT(study.folder.read("report.html"), ContainsSubstring("96.67, 95.00, 93.33"));
}

TEST_CASE("with data sets the mean is judged, and a single set that differs is named", "[report]") {
  InventedStudy study;
  study.use_datasets({"x", "y"});
  add_seeds(study, "base", 15, "x");
  add_seeds(study, "base", 15, "y");
  add_seeds(study, "uneven", 2, "x");
  add_seeds(study, "uneven", 28, "y");
  const std::vector<std::string> findings = findings_of(study.report());
  CHECK_THAT(findings.at(0), ContainsSubstring("averaged over 2 data sets"));
  CHECK_THAT(findings.at(1), ContainsSubstring("is unresolved"));
  CHECK_THAT(findings.at(2),
             ContainsSubstring("uneven is better on x/test and uneven is worse on y"));
}

TEST_CASE("the method names the trials, the seeds, the signatures and the hardware", "[report]") {
  InventedStudy study;
  add_four_systems(study);
  study.results.systems[1].tuning = {
      .trials = {{{{"lr", "1"}}, "finished", 5, 60}, {{{"lr", "2"}}, "diverged"}},
      .metric = "bleu",
      .seed = 9,
      .shortcuts = {{"epochs", "2"}}};
  CHECK_THAT(
      method_of(study.report()),
      ContainsSubstring("good was tuned in 2 trials over lr, with the seed 9 and with epochs 2") &&
          ContainsSubstring("base, bad and alike were used as configured") &&
          ContainsSubstring("Each system was trained with the seeds 1, 2 and 3.") &&
          ContainsSubstring("BLEU (nrefs:1|case:mixed") && ContainsSubstring("Holm") &&
          ContainsSubstring("a core, fp32"));
}

}  // namespace
}  // namespace attnlab::report::findings_tests
