#include <attnlab/report/results.h>
#include <attnlab/report/results_files.h>
#include <attnlab/report/results_table.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <nlohmann/json.hpp>

namespace attnlab::report {
namespace {

using Cells = std::vector<std::string>;

Run run_scoring(int64_t seed, double bleu) {
  return {.seed = seed,
          .dir = "x/seed-" + std::to_string(seed),
          .parameters = 2'357'000,
          .train_seconds = 60 * static_cast<double>(seed),
          .dev_perplexity = 4 + static_cast<double>(seed),
          .sets = {{"test", {{{"bleu", {bleu, "tok:13a"}}, {"chrf", {2 * bleu, "nc:6"}}}, "hash"}}},
          .fused = {{"encoder", true}, {"source", seed == 1}},
          .machine = "one core",
          .record = R"({"updates": 7})"};
}

Results example_results() {
  return {.systems = {{"a", "", {run_scoring(1, 10), run_scoring(2, 12), run_scoring(3, 17)}},
                      {"b", "a", {run_scoring(1, 11.5)}, {{2, "b/seed-2", "failed", "diverged"}}},
                      {"c", "a", {}, {{1, "c/seed-1", "pending", ""}}}},
          .sets = {"test"},
          .notes = {}};
}

bool has_note(const Table& table, const std::string& start) {
  return std::ranges::any_of(table.notes,
                             [&](const std::string& note) { return note.starts_with(start); });
}

TEST_CASE("the table gives means and sample deviations over the finished runs", "[report]") {
  const Table table = results_table(example_results());
  // 10, 12 and 17 have the mean 13 and the deviation sqrt((9 + 1 + 16) / 2) = 3.606.
  CHECK(table.rows[0] == Cells{"a", "3", "2.36M", "2m 00s", "encoder", "6.00", "13.00 ± 3.61", "-",
                               "26.00 ± 7.21", ""});
  CHECK(table.rows[1] == Cells{"b", "1, 1 failed", "2.36M", "1m 00s", "all", "5.00", "11.50",
                               "-1.50", "23.00", "F"});
  CHECK(table.rows[2] == Cells{"c", "0, 1 pending", "-", "-", "-", "-", "-", "-", "-", ""});
  CHECK(has_note(table, "BLEU: tok:13a"));
  CHECK(has_note(table, "Left out, failed: b/seed-2: diverged"));
}

TEST_CASE("the Fused column is there only if it tells rows apart", "[report]") {
  Results results = example_results();
  const auto has_column = [&] {
    return std::ranges::count(results_table(results).columns, "Fused", &Table::Column::title) > 0;
  };
  CHECK(has_column());
  results.systems[0].runs.resize(1);
  CHECK_FALSE(has_column());
}

TEST_CASE("capped outputs are flagged, and each run's choice of links is given", "[report]") {
  Results results = example_results();
  std::vector<Run>& runs = results.systems[0].runs;
  runs[0].sets["test"].capped = 2;
  runs[1].sets["test"].capped = 7;
  runs[1].sets["test"].alignment = "--layer 2 --shift";
  const Table table = results_table(results);
  CHECK(table.rows[0].back() == "C");
  CHECK(
      has_note(table, "Flag C, outputs were cut off at the length cap: a (up to 7 lines on test)"));
  CHECK(has_note(table, "Links on test: --layer 2 --shift"));
}

TEST_CASE("scores on other text or under other settings are not subtracted", "[report]") {
  Results other_text = example_results();
  other_text.systems[1].runs[0].sets["test"].text_hash = "other";
  CHECK(results_table(other_text).rows[1][7] == "-");
  CHECK(has_note(results_table(other_text), "The text of test differs"));

  Results other_tokens = example_results();
  other_tokens.systems[1].runs[0].sets["test"].scores["bleu"].signature = "tok:none";
  CHECK(results_table(other_tokens).rows[1][7] == "-");
  CHECK(has_note(results_table(other_tokens), "BLEU of b: tok:none"));
}

TEST_CASE("signatures name their sets if those were scored differently", "[report]") {
  Results results = example_results();
  results.sets.emplace_back("news");
  for (System& system : results.systems) {
    for (Run& run : system.runs) {
      run.sets["news"] = {{{"bleu", {1, "nrefs:2"}}, {"chrf", {2, "nc:6"}}}, "news"};
    }
  }
  CHECK(has_note(results_table(results), "BLEU on test: tok:13a"));
  CHECK(has_note(results_table(results), "BLEU on news: nrefs:2"));
}

TEST_CASE("a system that ran on two machines names the seeds of each", "[report]") {
  Results results = example_results();
  CHECK(has_note(results_table(results), "Machine: one core"));

  results.systems[0].runs[1].machine = "a GPU";
  CHECK(has_note(results_table(results), "Machine of a (seed 2): a GPU"));
  CHECK(has_note(results_table(results), "Machine of a (seeds 1, 3), b: one core"));
}

TEST_CASE("results.json holds each finished run's record, and lists the others", "[report]") {
  const auto systems = nlohmann::json::parse(to_json(example_results())).at("systems");
  CHECK(systems[0].at("scores").at("test").at("bleu").at("mean") == 13);
  CHECK(systems[1].at("baseline") == "a");
  CHECK(systems[1].at("scores").at("test").at("chrf").at("sd").is_null());
  CHECK(systems[1].at("runs").dump() == R"([{"dir":"x/seed-1","seed":1,"updates":7}])");
  CHECK(systems[1].at("incomplete").at(0).at("status") == "failed");
}

TEST_CASE("runs.csv has a row for each run and set, with the settings that vary", "[report]") {
  Results results = example_results();
  results.systems[0].runs.resize(2);
  results.systems[0].settings = {{"same", "1"}, {"bias", "-1"}, {"type", "\"=x\""}};
  results.systems[1].settings = {{"same", "1"}, {"bias", "2"}};
  results.systems[0].runs[1].settings = {{"bias", "3"}};
  CHECK(results_files(results).at("runs.csv") ==
        "system,dataset,seed,set,dir,parameters,updates,target_tokens,train_seconds,"
        "dev_perplexity,hardware,bleu,chrf,bias,type\n"
        "a,,1,test,x/seed-1,2357000,0,0,60,5,,10,20,-1,'=x\n"
        "a,,2,test,x/seed-2,2357000,0,0,120,6,,12,24,3,'=x\n"
        "b,,1,test,x/seed-1,2357000,0,0,60,5,,11.5,23,2,\n");
}

}  // namespace
}  // namespace attnlab::report
