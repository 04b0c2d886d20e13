#include <attnlab/study/study_file.h>
#include <config/example.h>
#include <support/files.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace attnlab::testing {
namespace {

using Catch::Matchers::ContainsSubstring;
using Words = std::vector<std::string>;

StudyFile expand(std::string_view yaml, const Words& assignments = {}) {
  const TempFolder folder;
  folder.write("bases/rnn.yaml", "model: {type: rnn, dropout: 0.4}");
  return read_study_file(folder.write("s.yaml", yaml), assignments, read_example);
}

std::string study_fault(std::string_view yaml, const Words& assignments = {}) {
  return refusal([&] { expand(yaml, assignments); });
}

Words each(const StudyFile& study, std::string StudySystem::* field) {
  Words found;
  for (const StudySystem& system : study.systems) found.push_back(system.*field);
  return found;
}

/// A key's resolved value in each system, or "" where it is not read.
Words each_value(const StudyFile& study, const std::string& path) {
  Words found;
  for (const StudySystem& system : study.systems) {
    found.push_back(config::flatten(config::load(system.layers, read_example).tree)[path]);
  }
  return found;
}

constexpr std::string_view mixed_study = R"(
base: {model: {dropout: 0.2}}
seeds: [1, 2, 3]
systems:
  plain: {}
  rate0.1: {set: {model.dropout: null}}
  rnn:
    base: bases/rnn.yaml
    baseline: rnn-gru-1
    set: {train.epochs: 3}
    grid: {model.cell: [gru, lstm], model.attention.heads: [1, 4]}
)";

TEST_CASE("a study's systems take their base, their set and a cell of their grid", "[study]") {
  const StudyFile study = expand(mixed_study);
  CHECK(study.seeds == std::vector<int64_t>{1, 2, 3});
  CHECK(each(study, &StudySystem::name) ==
        Words{"plain", "rate0.1", "rnn-gru-1", "rnn-gru-4", "rnn-lstm-1", "rnn-lstm-4"});
  CHECK(each(study, &StudySystem::baseline) ==
        Words{"", "plain", "", "rnn-gru-1", "rnn-gru-1", "rnn-gru-1"});
  CHECK(each_value(study, "model.dropout") == Words{"0.2", "0.1", "0.4", "0.4", "0.4", "0.4"});
  CHECK(each_value(study, "train.epochs") == Words{"8", "8", "3", "3", "3", "3"});
  CHECK(each_value(study, "model.attention.source.heads") == Words{"1", "1", "1", "4", "1", "4"});
}

TEST_CASE("--set reaches the systems that have the key, and one must", "[study]") {
  const StudyFile study =
      expand(mixed_study, {"model.d_ff=8", "train.steps=5", "seeds=[7]", "baseline=rate0.1"});
  CHECK(each_value(study, "model.d_ff") == Words{"8", "8", "", "", "", ""});
  CHECK(each_value(study, "train.steps") == Words(6, "5"));
  CHECK(study.seeds == std::vector<int64_t>{7});
  CHECK(study.systems[0].baseline == "rate0.1");
  CHECK_THAT(study_fault(mixed_study, {"model.dropuot=0"}),
             ContainsSubstring("did you mean \"model.dropout\"? (no system of the study has it)"));
  CHECK_THAT(study_fault(mixed_study, {"model.attention.hidden=8"}),
             ContainsSubstring("no system of the study has it"));
}

TEST_CASE("--set over a system's own value is noted, since its name may now be untrue", "[study]") {
  const std::string yaml = R"(systems:
  a: {grid: {model.attention: [{heads: 1}, {heads: 2}]}}
  b: {set: {model.attention.heads: 4}}
  c: {})";
  CHECK(expand(yaml, {"model.attention.heads=2"}).notes ==
        Words{"--set makes model.attention.heads 2 in place of the value that these systems set: "
              "a-1, b"});
  CHECK(expand(yaml, {"train.epochs=2"}).notes.empty());
}

TEST_CASE("a grid's values of any kind make safe names", "[study]") {
  const StudyFile study = expand(R"(systems:
  a: {grid: {data.train: [../x/y]}}
  b: {grid: {train.betas: [[0.1, 0.2], null]}}
  c: {grid: {model: [{type: rnn, cell: lstm}]}}
  <b> =1+1 50% & _x_: {})");
  CHECK(each(study, &StudySystem::name) ==
        Words{"a-.._x_y", "b-0.1-0.2", "b-default", "c-rnn-lstm", "<b> =1+1 50% & _x_"});
}

TEST_CASE("a system's name cannot leave the folder or take another's place", "[study]") {
  for (const std::string name : {"..", "../up", "/root", "a/b", ".hidden", R"("a\nb")"}) {
    CHECK_THAT(study_fault("systems:\n  " + name + ": {}"), ContainsSubstring("s.yaml:2: \""));
  }
  CHECK_THAT(study_fault("systems: {results.json: {}}"), ContainsSubstring("study's own files"));
  CHECK_THAT(study_fault("systems: {A-1: {}, a: {grid: {train.epochs: [1]}}}"),
             ContainsSubstring("two systems are named \"a-1\""));
}

TEST_CASE("a study's own faults name their line", "[study]") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"seeds: [1]", "at least one entry"},
      {"model: {type: rnn}", "s.yaml: this is one config"},
      {"systems: {a: {}}\nseeds: [1, 01]", ":2: a seed is listed twice"},
      {"systems: {a: {}}\nseeds: []", ":2: seeds is an empty list"},
      {"systems: {a: {}}\nbaseline: b", ":2: the baseline \"b\" is not one of: a"},
      {"systems: {a: {}}\nbase: gone.yaml", ":2: there is no file"},
      {"systems: {a: {base: {}}}\nbase: {}", ":2: \"base\" has no effect"},
      {"systems:\n  a: {sett: {a: 1}}", ":2: unknown key \"systems.a.sett\"; did you mean"},
      {"systems:\n  a: {set: [x]}", ":2: set must be a map"},
      {"systems:\n  a: {grid: {train.epochs: []}}", ":2: in a grid, train.epochs needs a list"},
      {"systems:\n  a: {set: {x.y: 1}, grid: {x.y: [2]}}", ":2: \"x.y\" has no effect"},
      {"seeds: 1\nsystems: {a: {set: {train.seed: 2}}}", ":2: \"train.seed\" has no effect"},
  };
  for (const auto& [yaml, message] : cases)
    CHECK_THAT(study_fault(yaml), ContainsSubstring(message));
}

TEST_CASE("a grid of a million cells is refused with the limit", "[study]") {
  std::string yaml = "systems:\n  a:\n    grid:\n";
  for (const char key : std::string("abcdef")) {
    yaml += std::string("      ") + key + ": [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]\n";
  }
  CHECK_THAT(study_fault(yaml), ContainsSubstring("over the limit of 1000 systems"));
}

}  // namespace
}  // namespace attnlab::testing
