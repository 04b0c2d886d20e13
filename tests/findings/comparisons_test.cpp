#include <attnlab/findings/comparisons.h>
#include <attnlab/findings/flags.h>
#include <findings/invented_study.h>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

namespace attnlab::findings::comparisons_tests {
namespace {

using Catch::Approx;
using Catch::Matchers::ContainsSubstring;

std::string flag_details(const Results& results, size_t system) {
  std::string text;
  for (const Flag& flag : flags_of(results, results.systems[system])) {
    text += fmt::format("{}: {}.", flag.kind->key, flag.detail);
  }
  return text;
}

/// How many of a system's scores were tested.
size_t tests_of(const Results& results, size_t system) {
  size_t count = 0;
  for (const std::string& set : results.sets) {
    for (const std::string& metric : results.metrics) {
      if (results.difference(results.systems[system], set, metric) != nullptr) ++count;
    }
  }
  return count;
}

TEST_CASE("Holm's correction covers every baseline and every set together", "[findings]") {
  InventedStudy study;
  study.state.sets = {"test", "other"};
  for (const int wrong : {20, 21}) study.add("a", "", wrong);
  for (const int wrong : {1, 2}) study.add("b", "a", wrong);
  for (const int wrong : {2, 1}) study.add("copy", "b", wrong);
  const Results results = study.report();

  CHECK(tests_of(results, 0) == 0);
  const metrics::TestedDifference& better =
      results.score(results.systems[1], "test", "bleu")->difference.value();
  CHECK(better.low > 0);
  CHECK(better.covers_seeds);
  CHECK(better.p_adjusted / better.p == Approx(4));
  CHECK(results.score(results.systems[2], "other", "chrf")->difference.value().p == 1);
  CHECK_THAT(study.folder.read("results.md"),
             ContainsSubstring("the 4 comparisons") && ContainsSubstring("Seeds: 1, 2") &&
                 ContainsSubstring("Baseline") && !ContainsSubstring("another training seed"));
}

TEST_CASE("with one seed, every table says what the test cannot show", "[findings]") {
  InventedStudy study;
  study.add("a", "", 20);
  study.add("b", "a", 2);
  const Results results = study.report();
  CHECK(results.score(results.systems[1], "test", "bleu")->difference.value().p < 0.01);
  for (const char* file : {"results.md", "results.tex", "results.json", "report.html"}) {
    CHECK_THAT(study.folder.read(file), ContainsSubstring("another training seed"));
  }
}

TEST_CASE("a run is flagged if its last fifth beat all before it", "[findings]") {
  InventedStudy study;
  study.set_log(study.add("falling", "", 0), "dev_loss", {{80, 2}, {100, 1.98}});
  study.set_log(study.add("flat", "", 0), "dev_loss", {{80, 2}, {100, 1.995}});
  study.set_log(study.add("recovering", "", 0), "dev_loss", {{40, 1}, {80, 2}, {100, 1.5}});
  study.set_log(study.add("rising BLEU", "", 0), "dev_bleu", {{80, 30}, {100, 31}});
  study.set_log(study.add("not validated", "", 0), "loss", {{80, 2}, {100, 1}});
  Run& patient = study.add("out of patience", "", 0);
  patient.result.stopped_early = true;
  study.set_log(patient, "dev_loss", {{80, 2}, {90, 1}, {100, 1.1}});
  const Results results = study.report();
  for (const size_t system : {0, 3, 4})
    CHECK(flag_details(results, system) == "improving: seed 1.");
  for (const size_t system : {1, 2, 5}) CHECK(flag_details(results, system).empty());
}

TEST_CASE("failed seeds, and sizes or budgets far from the baseline's, are flagged", "[findings]") {
  InventedStudy study;
  study.add("a", "", 0);
  study.add("near", "a", 0).result.parameters = 119;
  study.add("small", "a", 0).result.parameters = 80;
  study.add("long", "a", 0).result.target_tokens = 150;
  study.state.systems[0].missing = {{2, "a/seed-2", "failed", "diverged"},
                                    {3, "a/seed-3", "pending", ""}};
  const Results results = study.report();
  CHECK(flag_details(results, 0) == "failed: seed 2.");
  CHECK(flag_details(results, 1).empty());
  CHECK(flag_details(results, 2) == "size: 0.80 times the parameters.");
  CHECK(flag_details(results, 3) == "budget: 1.50 times the target tokens.");
}

TEST_CASE("mixed hardware, unequal tuning and a winner at the edge are flagged", "[findings]") {
  InventedStudy study;
  study.add("a", "", 0);
  study.add("mixed", "a", 0);
  study.add("mixed", "a", 0).result.provenance.precision = "bf16";
  study.add("elsewhere", "a", 0).result.provenance.device = "cuda";
  study.add("tuned", "a", 0);
  study.state.systems[3].tuning = {
      .trials = {{{{"lr", "1"}}, "finished", 5}, {{{"lr", "2"}}, "finished", 6}},
      .metric = "bleu",
      .winner = {{"lr", "2"}},
      .edges = {"lr"}};
  const Results results = study.report();
  CHECK(flag_details(results, 0).empty());
  CHECK(flag_details(results, 1) == "hardware: 2 kinds among its runs.");
  CHECK(flag_details(results, 2) == "hardware: other than the baseline's.");
  CHECK(flag_details(results, 3) == "edge: lr 2.trials: 2 trials against 0.");
}

TEST_CASE("a mean over data sets is of the seeds that are finished on all of them", "[findings]") {
  InventedStudy study;
  study.state.metrics = {"exact"};
  study.use_datasets({"x", "y"});
  for (const int wrong : {30, 24}) study.add("a", "", wrong, "x");
  for (const int wrong : {18, 12}) study.add("a", "", wrong, "y");
  for (const int wrong : {6, 0, 30}) study.add("b", "a", wrong, "x");
  for (const int wrong : {0, 0}) study.add("b", "a", wrong, "y");
  study.report();
  const auto systems = nlohmann::json::parse(study.folder.read("results.json")).at("systems");
  // By seed, a has (50 + 70) / 2 and (60 + 80) / 2, and b has (90 + 100) / 2 and 100.
  const auto& mean = systems[1].at("scores").at("mean/test").at("exact");
  CHECK(mean.at("mean").get<double>() == Approx(97.5));
  CHECK(mean.at("delta").get<double>() == Approx(32.5));
  CHECK(mean.at("sd").get<double>() == Approx(std::sqrt(12.5)));
  CHECK(mean.at("detectable") > 0);
  CHECK(systems[1].at("scores").at("x/test").at("exact").at("mean").get<double>() == Approx(80));
  CHECK(systems[1].at("runs").at(3).at("dataset") == "y");
}

TEST_CASE("a translation that was edited or lost is named, and is not tested", "[findings]") {
  InventedStudy study;
  study.add("a", "", 20);
  study.add("edited", "a", 2);
  study.add("short", "a", 2);
  study.add("lost", "a", 2);
  study.add("intact", "a", 2);
  study.folder.write("edited/seed-1/test/test.hyp", study.folder.read("a/seed-1/test/test.hyp"));
  study.folder.write("short/seed-1/test/test.hyp", "one line\n");
  std::filesystem::remove_all(study.folder / "lost");
  const Results results = study.report();
  for (const size_t system : {1, 2, 3}) CHECK(tests_of(results, system) == 0);
  CHECK(tests_of(results, 4) == 2);
  CHECK_THAT(study.folder.read("results.md"), ContainsSubstring("no longer gives") &&
                                                  ContainsSubstring("it has 1 lines") &&
                                                  ContainsSubstring("lost/seed-1/test/test.hyp"));
}

}  // namespace
}  // namespace attnlab::findings::comparisons_tests
