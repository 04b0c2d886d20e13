#include <attnlab/report/comparisons.h>
#include <attnlab/report/flags.h>
#include <report/invented_study.h>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

namespace attnlab::report::comparisons_tests {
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

TEST_CASE("Holm's correction covers every baseline and every set together", "[report]") {
  InventedStudy study;
  study.results.sets = {"test", "other"};
  for (const int wrong : {20, 21}) study.add("a", "", wrong);
  for (const int wrong : {1, 2}) study.add("b", "a", wrong);
  for (const int wrong : {2, 1}) study.add("copy", "b", wrong);
  const Results results = study.report();

  CHECK(results.systems[0].differences.empty());
  const metrics::Difference& better = results.systems[1].differences.at("test").at("bleu");
  CHECK(better.low > 0);
  CHECK(better.covers_seeds);
  CHECK(better.p_adjusted / better.p == Approx(4));
  CHECK(results.systems[2].differences.at("other").at("chrf").p == 1);
  CHECK_THAT(study.folder.read("results.md"),
             ContainsSubstring("the 4 comparisons") && ContainsSubstring("Seeds: 1, 2") &&
                 ContainsSubstring("Baseline") && !ContainsSubstring("another training seed"));
}

TEST_CASE("with one seed, every table says what the test cannot show", "[report]") {
  InventedStudy study;
  study.add("a", "", 20);
  study.add("b", "a", 2);
  CHECK(study.report().systems[1].differences.at("test").at("bleu").p < 0.01);
  for (const char* file : {"results.md", "results.tex", "results.json", "report.html"}) {
    CHECK_THAT(study.folder.read(file), ContainsSubstring("another training seed"));
  }
}

TEST_CASE("a run is flagged if its last fifth beat all before it", "[report]") {
  InventedStudy study;
  study.set_log(study.add("falling", "", 0), "dev_loss", {{80, 2}, {100, 1.98}});
  study.set_log(study.add("flat", "", 0), "dev_loss", {{80, 2}, {100, 1.995}});
  study.set_log(study.add("recovering", "", 0), "dev_loss", {{40, 1}, {80, 2}, {100, 1.5}});
  study.set_log(study.add("rising BLEU", "", 0), "dev_bleu", {{80, 30}, {100, 31}});
  study.set_log(study.add("not validated", "", 0), "loss", {{80, 2}, {100, 1}});
  Run& patient = study.add("out of patience", "", 0);
  patient.stopped_early = true;
  study.set_log(patient, "dev_loss", {{80, 2}, {90, 1}, {100, 1.1}});
  const Results results = study.report();
  for (const size_t system : {0, 3, 4})
    CHECK(flag_details(results, system) == "improving: seed 1.");
  for (const size_t system : {1, 2, 5}) CHECK(flag_details(results, system).empty());
}

TEST_CASE("failed seeds, and sizes or budgets far from the baseline's, are flagged", "[report]") {
  InventedStudy study;
  study.add("a", "", 0);
  study.add("near", "a", 0).parameters = 119;
  study.add("small", "a", 0).parameters = 80;
  study.add("long", "a", 0).target_tokens = 150;
  study.results.systems[0].gaps = {{2, "a/seed-2", "failed", "diverged"},
                                   {3, "a/seed-3", "pending", ""}};
  const Results results = study.report();
  CHECK(flag_details(results, 0) == "failed: seed 2.");
  CHECK(flag_details(results, 1).empty());
  CHECK(flag_details(results, 2) == "size: 0.80 times the parameters.");
  CHECK(flag_details(results, 3) == "budget: 1.50 times the target tokens.");
}

TEST_CASE("mixed hardware, unequal tuning and a winner at the edge are flagged", "[report]") {
  InventedStudy study;
  study.add("a", "", 0);
  study.add("mixed", "a", 0);
  study.add("mixed", "a", 0).hardware = "a core, bf16";
  study.add("elsewhere", "a", 0).hardware = "a GPU";
  study.add("tuned", "a", 0);
  study.results.systems[3].tuning = {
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

TEST_CASE("a mean over data sets is of the seeds that are finished on all of them", "[report]") {
  InventedStudy study;
  study.results.metrics = {"exact"};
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

TEST_CASE("a translation that was edited or lost is named, and is not tested", "[report]") {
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
  for (const size_t system : {1, 2, 3}) CHECK(results.systems[system].differences.empty());
  CHECK(results.systems[4].differences.size() == 1);
  CHECK_THAT(study.folder.read("results.md"), ContainsSubstring("no longer gives") &&
                                                  ContainsSubstring("it has 1 lines") &&
                                                  ContainsSubstring("lost/seed-1/test/test.hyp"));
}

}  // namespace
}  // namespace attnlab::report::comparisons_tests
