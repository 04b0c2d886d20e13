#include <attnlab/findings/results.h>
#include <attnlab/report/results_files.h>
#include <attnlab/report/results_table.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <nlohmann/json.hpp>

namespace attnlab::report {
namespace {

using findings::StudyState;
using Cells = std::vector<std::string>;

Run run_scoring(int64_t seed, double bleu) {
  Run run{seed, "x/seed-" + std::to_string(seed)};
  RunResult& result = run.result;
  result.parameters = 2'357'000;
  result.updates = 7;
  result.train_seconds = 60 * static_cast<double>(seed);
  result.dev_perplexity = 4 + static_cast<double>(seed);
  result.scores["test"].metrics = {{"bleu", {bleu, "tok:13a"}}, {"chrf", {2 * bleu, "nc:6"}}};
  result.fused = {{"encoder", true}, {"source", seed == 1}};
  result.provenance = {{{"test", "hash"}}, "", {}, "b1", "one core", "cpu", "fp32", 1};
  return run;
}

StudyState example_state() {
  return {.systems = {{"a", "", {run_scoring(1, 10), run_scoring(2, 12), run_scoring(3, 17)}},
                      {"b", "a", {run_scoring(1, 11.5)}, {{2, "b/seed-2", "failed", "diverged"}}},
                      {"c", "a", {}, {{1, "c/seed-1", "pending", ""}}}},
          .sets = {"test"},
          .metrics = {"bleu", "chrf"}};
}

Table table_of(const StudyState& state) { return results_table(Results(state)); }

bool has_note(const Table& table, const std::string& start) {
  return std::ranges::any_of(table.notes,
                             [&](const std::string& note) { return note.starts_with(start); });
}

TEST_CASE("the table gives means and sample deviations over the finished runs", "[report]") {
  const Table table = table_of(example_state());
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
  StudyState state = example_state();
  const auto has_column = [&] {
    return std::ranges::count(table_of(state).columns, "Fused", &Table::Column::title) > 0;
  };
  CHECK(has_column());
  state.systems[0].runs.resize(1);
  CHECK_FALSE(has_column());
}

TEST_CASE("capped outputs are flagged, and each run's choice of links is given", "[report]") {
  StudyState state = example_state();
  std::vector<Run>& runs = state.systems[0].runs;
  runs[0].result.scores["test"].capped = 2;
  runs[1].result.scores["test"].capped = 7;
  runs[1].result.scores["test"].alignment = "--layer 2 --shift";
  const Table table = table_of(state);
  CHECK(table.rows[0].back() == "C");
  CHECK(has_note(table, "Flag C, searches reached the length cap: a (up to 7 lines on test)"));
  CHECK(has_note(table, "Links on test: --layer 2 --shift"));
}

TEST_CASE("scores on other text or under other settings are not subtracted", "[report]") {
  StudyState other_text = example_state();
  other_text.systems[1].runs[0].result.provenance.sets["test"] = "other";
  CHECK(table_of(other_text).rows[1][7] == "-");
  CHECK(has_note(table_of(other_text), "The text of test differs"));

  StudyState other_tokens = example_state();
  other_tokens.systems[1].runs[0].result.scores["test"].metrics["bleu"].signature = "tok:none";
  CHECK(table_of(other_tokens).rows[1][7] == "-");
  CHECK(has_note(table_of(other_tokens), "BLEU of b: tok:none"));
}

TEST_CASE("signatures name their sets if those were scored differently", "[report]") {
  StudyState state = example_state();
  state.sets.emplace_back("news");
  for (System& system : state.systems) {
    for (Run& run : system.runs) {
      run.result.scores["news"].metrics = {{"bleu", {1, "nrefs:2"}}, {"chrf", {2, "nc:6"}}};
    }
  }
  CHECK(has_note(table_of(state), "BLEU on test: tok:13a"));
  CHECK(has_note(table_of(state), "BLEU on news: nrefs:2"));
}

TEST_CASE("a system that ran on two machines names the seeds of each", "[report]") {
  StudyState state = example_state();
  CHECK(has_note(table_of(state), "Machine: one core, cpu, fp32, 1 thread, build b1"));

  state.systems[0].runs[1].result.provenance.processor = "a GPU";
  CHECK(has_note(table_of(state), "Machine of a (seed 2): a GPU"));
  CHECK(has_note(table_of(state), "Machine of a (seeds 1, 3), b: one core"));
}

TEST_CASE("results.json holds each finished run's record, and lists the others", "[report]") {
  const auto systems = nlohmann::json::parse(to_json(Results(example_state()))).at("systems");
  CHECK(systems[0].at("scores").at("test").at("bleu").at("mean") == 13);
  CHECK(systems[1].at("baseline") == "a");
  CHECK(systems[1].at("scores").at("test").at("chrf").at("sd").is_null());
  auto run = nlohmann::json::parse(attnlab::to_json(run_scoring(1, 11.5).result));
  run.update({{"dir", "x/seed-1"}, {"seed", 1}});
  CHECK(systems[1].at("runs") == nlohmann::json::array({run}));
  CHECK(systems[1].at("incomplete").at(0).at("status") == "failed");
}

TEST_CASE("only the metrics that were asked for are shown, though a run holds more", "[report]") {
  StudyState state = example_state();
  state.metrics = {"chrf"};
  const auto files = results_files(Results(state));
  for (const char* name : {"results.csv", "runs.csv"}) {
    CHECK(files.at(name).find("chrf") != std::string::npos);
    CHECK(files.at(name).find("bleu") == std::string::npos);
  }
  const auto system = nlohmann::json::parse(files.at("results.json")).at("systems").at(0);
  CHECK(system.at("scores").at("test").size() == 1);
  CHECK(system.at("/scores/test/chrf/mean"_json_pointer) == 26);
  CHECK(system.at("/runs/0/scores/test/bleu"_json_pointer) == 10);
}

TEST_CASE("runs.csv has a row for each run and set, with the settings that vary", "[report]") {
  StudyState state = example_state();
  state.systems[0].runs.resize(2);
  state.systems[0].settings = {{"same", "1"}, {"bias", "-1"}, {"type", "\"=x\""}};
  state.systems[1].settings = {{"same", "1"}, {"bias", "2"}};
  state.systems[0].runs[1].settings = {{"bias", "3"}};
  CHECK(results_files(Results(state)).at("runs.csv") ==
        "system,dataset,seed,set,dir,parameters,updates,target_tokens,train_seconds,"
        "dev_perplexity,hardware,bleu,chrf,bias,type\n"
        "a,,1,test,x/seed-1,2357000,7,0,60,5,\"one core, cpu, fp32\",10,20,-1,'=x\n"
        "a,,2,test,x/seed-2,2357000,7,0,120,6,\"one core, cpu, fp32\",12,24,3,'=x\n"
        "b,,1,test,x/seed-1,2357000,7,0,60,5,\"one core, cpu, fp32\",11.5,23,2,\n");
}

}  // namespace
}  // namespace attnlab::report
