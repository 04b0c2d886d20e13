#include <findings/invented_study.h>

#include <catch2/catch_test_macros.hpp>

namespace attnlab::findings::results_tests {
namespace {

TEST_CASE("a system has no score in a metric that one of its seeds lacks", "[findings]") {
  InventedStudy study;
  study.add("a", "", 0);
  study.add("a", "", 0).result.scores["test"].metrics.erase("chrf");
  const Results results(study.state);
  const System& system = results.systems[0];
  CHECK(results.row(system.runs[0], "test", "chrf")->value == 100);
  CHECK(results.row(system.runs[1], "test", "chrf") == nullptr);
  CHECK(results.score(system, "test", "chrf") == nullptr);
  CHECK(results.score(system, "test", "bleu")->values.size() == 2);
}

TEST_CASE("a score is best only among rivals on the same text, and ties count", "[findings]") {
  InventedStudy study;
  study.state.metrics = {"wer"};
  study.add("worse", "", 9);
  for (const char* name : {"best", "best", "tied", "tied"}) study.add(name, "worse", 3);
  for (int seed = 0; seed < 2; ++seed)
    study.add("apart", "worse", 0).result.provenance.sets["test"] = "other";
  const Results results(study.state);
  for (const System& system : results.systems) {
    CAPTURE(system.name);
    const bool wins = system.name == "best" || system.name == "tied";
    CHECK(results.score(system, "test")->is_best == wins);
    CHECK((results.baseline_score(system, "test") != nullptr) == wins);
  }
}

}  // namespace
}  // namespace attnlab::findings::results_tests
