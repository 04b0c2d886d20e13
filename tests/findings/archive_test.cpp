#include <attnlab/base/files.h>
#include <findings/invented_study.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <nlohmann/json.hpp>

namespace attnlab::findings::archive_tests {
namespace {

TEST_CASE("a study's state comes back from its archive", "[findings]") {
  InventedStudy study;
  study.state.metrics = {"exact"};
  study.use_datasets({"x"});
  study.add("a", "", 6, "x").result.scores["dev"] = {};
  study.state.systems[0].missing = {{2, "a/x/seed-2", "failed", "diverged", "x"}};
  archive_state(study.state, study.folder.path());
  const System system = archived_state(study.folder.path()).systems.at(0);
  CHECK(system.runs.at(0).result == study.state.systems[0].runs[0].result);
  CHECK(system.runs.at(0).on("x/test")->metrics.at("exact").value == 90);
  CHECK(system.missing.at(0).cause == "diverged");
}

TEST_CASE("a state of each earlier format gives each run's result whole", "[findings]") {
  const auto study = std::filesystem::path(ATTNLAB_SOURCE_DIR) / "tests" / "stored" /
                     GENERATE("format-1/seeds/out", "format-1-record/tuned/out");
  const StudyState state = archived_state(study);
  REQUIRE(state.systems.size() >= 2);
  for (const System& system : state.systems) {
    REQUIRE(system.runs.size() >= 2);
    for (const Run& run : system.runs) {
      CHECK(run.result == read_result(study / run.dir / "result.json"));
    }
  }
}

TEST_CASE("a state of format 2 gives its runs, also those that are missing", "[findings]") {
  const std::string file = ATTNLAB_SOURCE_DIR "/tests/stored/format-1/out/rnn/seed-1/result.json";
  auto old = nlohmann::json::parse(R"({
    "format": 2, "sets": ["x/test"], "notes": [], "metrics": ["chrf"], "datasets": ["x"],
    "length_groups": [],
    "systems": [{
      "name": "a", "baseline": "", "settings": {}, "defaults": [],
      "tuning": {"trials": [], "metric": "", "seed": 0, "shortcuts": {}, "winner": {}, "edges": []},
      "runs": [{"seed": 1, "dir": "a/x/seed-1", "dataset": "x", "settings": {},
                "training_lengths": {"source words": [1, 5]}}],
      "gaps": [{"seed": 2, "dir": "a/x/seed-2", "status": "stale", "cause": "", "dataset": "x"}]}]})");
  old["systems"][0]["runs"][0]["record"] = read_file(file);
  const testing::TempFolder folder;
  folder.write(".study/state.json", old.dump());
  const System system = archived_state(folder.path()).systems.at(0);
  CHECK(system.runs.at(0).result == read_result(file));
  CHECK(system.runs.at(0).on("x/test")->metrics.at("bleu").value == 100);
  CHECK(system.missing.at(0).status == "stale");
}

}  // namespace
}  // namespace attnlab::findings::archive_tests
