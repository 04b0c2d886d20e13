#include <cli/tiny_study.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

namespace attnlab::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("a study trains each system and seed, and tabulates their results", "[study]") {
  const TinyStudy study(R"(seeds: [1, 2]
systems:
  transformer: {}
  gru:
    base: {extends: tiny.yaml, model: {type: rnn, d_embed: 16, d_hidden: 16, attention: null}}
    grid: {model.attention.score: [none, dot]}
)");
  const Outcome outcome = study.finish();
  const nlohmann::json systems = study.systems();
  REQUIRE(systems.size() == 3);
  CHECK(systems[1].at("name") == "gru-none");
  CHECK(systems[2].at("runs").at(1).at("dir") == "gru-dot/seed-2");
  for (const nlohmann::json& system : systems) {
    const std::string name = system.at("name");
    CHECK_THAT(outcome.out, ContainsSubstring("\n" + name + " "));
    CHECK_THAT(study.folder.read("out/results.md"), ContainsSubstring("| " + name + " "));
    CHECK((study.weights(name + "/seed-1") != study.weights(name + "/seed-2")));
    double sum = 0;
    for (const std::string seed : {"/seed-1", "/seed-2"}) {
      const auto result =
          nlohmann::json::parse(study.folder.read("out/" + (name + seed) + "/result.json"));
      sum += result.at("scores").at("test").at("chrf").get<double>();
    }
    CHECK_THAT(system.at("scores").at("test").at("chrf").at("mean").get<double>(),
               Catch::Matchers::WithinAbs(sum / 2, 1e-9));
  }
  CHECK_THAT(outcome.out, ContainsSubstring("tok:13a"));
  CHECK(count_in(outcome.err, "learning the vocabulary") == 1);
}

TEST_CASE("a run's weights are the same alone, later in a study, or in a worker", "[study]") {
  const std::string yaml = "seeds: [1, 2]\nsystems: {a: {set: {model.dropout: 0.3}}, b: {}}";
  const TinyStudy in_turn(yaml);
  in_turn.finish();
  const TinyStudy at_once(yaml);
  require_exit(at_once.run({"--jobs", "2"}, "2"));
  CHECK(at_once.systems()[1].at("runs").at(1).at("provenance").at("threads") == 1);
  REQUIRE(run_attnlab({"train", "tiny.yaml", "--set", "train.seed=2", "--threads", "1", "--out",
                       "out/alone"},
                      {.folder = in_turn.folder.path()})
              .code == 0);
  CHECK((in_turn.weights("b/seed-2") == in_turn.weights("alone")));
  CHECK((at_once.weights("b/seed-2") == in_turn.weights("alone")));
}

TEST_CASE("a study does only what is missing: test scores, then another seed", "[study]") {
  const TinyStudy study("systems: {a: {}}");
  CHECK_THAT(study.finish({"--dev-only"}).out, ContainsSubstring("dev BLEU"));
  CHECK_FALSE(study.has("out/a/seed-1/test/test.hyp"));
  const auto trained = study.trained_at("a/seed-1");

  CHECK_THAT(study.finish({"--set", "seeds=[1, 5]"}).out, ContainsSubstring("test BLEU"));
  CHECK(study.has("out/a/seed-1/test/test.hyp"));
  CHECK(study.has("out/a/seed-5/test/test.hyp"));
  CHECK((study.trained_at("a/seed-1") == trained));

  CHECK_THAT(study.finish({"--dev-only"}).out, !ContainsSubstring("test BLEU"));
  CHECK_FALSE(study.systems()[0].at("runs").at(0).at("scores").contains("test"));
}

TEST_CASE("a stale run is named and left alone until --redo moves it aside", "[study]") {
  const TinyStudy study("systems: {a: {}}");
  study.finish();
  const std::string old_weights = study.weights("a/seed-1");

  const Outcome stale = study.finish({"--set", "model.dropout=0.4"}, 2);
  CHECK_THAT(stale.err, ContainsSubstring("a/seed-1 is stale") &&
                            ContainsSubstring("model.dropout") &&
                            ContainsSubstring("--redo \"a\""));
  CHECK(study.systems()[0].at("runs").empty());
  CHECK((study.weights("a/seed-1") == old_weights));
  study.finish();
  CHECK(study.systems()[0].at("runs").size() == 1);

  CHECK_THAT(study.finish({"--redo", "b"}, 2).err, ContainsSubstring("\"b\" is not one of: a"));
  study.finish({"--set", "model.dropout=0.4", "--redo", "a"});
  CHECK((study.weights("earlier/old-redo-1/a/seed-1") == old_weights));
  CHECK((study.weights("a/seed-1") != old_weights));
}

TEST_CASE("a study's file serves check and data inspect, and train says what it is", "[study]") {
  const TinyStudy study(
      "systems: {a: {}, b: {set: {model.d_ff: 8}}, c: {set: {data.dev_size: 7}}}");
  const auto run = [&](std::vector<std::string> words) {
    words.insert(words.end(), {"study.yaml", "--threads", "1"});
    return run_attnlab(words, {.folder = study.folder.path()});
  };
  CHECK(count_in(require_exit(run({"check"})).out, "ok       gradients") == 3);
  CHECK_THAT(require_exit(run({"data", "inspect"})).out,
             ContainsSubstring("a:\n") && !ContainsSubstring("b:\n") && ContainsSubstring("c:\n"));
  check_refusal(run({"train"}), {"study.yaml: this is a study"});
}

TEST_CASE("runs of another build stay in the table, with a note", "[study]") {
  const TinyStudy study("systems: {a: {}}");
  CHECK_THAT(study.finish().out, !ContainsSubstring("another build"));
  auto result = nlohmann::json::parse(study.folder.read("out/a/seed-1/result.json"));
  result["provenance"]["build"] = "0.1.0+earlier";
  study.folder.write("out/a/seed-1/result.json", result.dump());
  CHECK_THAT(study.finish().out, ContainsSubstring("Trained by another build"));
  for (const char* file : {"out/results.tex", "out/results.json"}) {
    CHECK_THAT(study.folder.read(file), ContainsSubstring("Trained by another build"));
  }
  CHECK(study.systems()[0].at("runs").size() == 1);
}

TEST_CASE("a run that diverges is shown as failed, and the others go on", "[study]") {
  for (const std::string jobs : {"1", "2"}) {
    const TinyStudy study("systems: {wild: {set: {train.optimizer.lr: 1e9}}, calm: {}}");
    const Outcome outcome = study.run({"--jobs", jobs}, jobs);
    INFO(outcome.err);
    CHECK(outcome.code == 1);
    CHECK_THAT(outcome.out, ContainsSubstring("0, 1 failed"));
    const nlohmann::json systems = study.systems();
    CHECK_THAT(systems[0].at("incomplete").at(0).at("cause").get<std::string>(),
               ContainsSubstring("update"));
    CHECK(systems[1].at("runs").size() == 1);
  }
}

TEST_CASE("report rebuilds a study's files without its config, under any baseline", "[study]") {
  const TinyStudy study("seeds: [1, 2]\nsystems: {a: {}, b: {set: {train.steps: 30}}}");
  const std::string printed = study.finish().out;
  const std::string page = study.folder.read("out/report.html");
  const auto report = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {"report", "--threads", "1"});
    return run_attnlab(words, {.folder = study.folder.path()});
  };
  for (const char* file : {"study.yaml", "tiny.yaml", "out/report.html", "out/results.json"}) {
    std::filesystem::remove(study.folder / file);
  }
  REQUIRE(report({"out", "--baseline", "b"}).code == 0);
  const nlohmann::json swapped = study.systems()[0].at("scores").at("test").at("chrf");
  CHECK(report({"out/"}).out == printed);
  CHECK((study.folder.read("out/report.html") == page));
  const nlohmann::json declared = study.systems()[1].at("scores").at("test").at("chrf");
  CHECK(swapped.at("delta") == -declared.at("delta").get<double>());
  CHECK(study.systems()[1].at("flags").contains("budget"));

  check_refusal(report({"out", "--baseline", "c"}), {"--baseline", "not one of: a, b"});
  check_refusal(report({"out/a/seed-1"}), {"not a study's folder"});
  std::filesystem::remove(study.folder / "out/b/seed-1/model.safetensors");
  const Outcome without_model = report({"out"});
  CHECK(without_model.code == 0);
  CHECK_THAT(without_model.err, ContainsSubstring("No maps of b"));
  CHECK(nlohmann::json::parse(study.folder.read("out/.study/state.json")).at("format") >= 1);
  study.folder.write("out/.study/state.json", R"({"format": 1000})");
  check_refusal(report({"out"}), {"state.json", "newer attnlab"});
  study.folder.write("out/.study/state.json", "{");
  check_refusal(report({"out"}), {"state.json", "damaged"});
}

TEST_CASE("a fault in the last system's config or data stops a study before training", "[study]") {
  const TinyStudy bad_cell("systems:\n  a: {grid: {model.attention.heads: [2, 3]}}");
  CHECK_THAT(bad_cell.finish({}, 2).err,
             ContainsSubstring("study.yaml:3: ") && ContainsSubstring("the system \"a-3\""));
  CHECK_FALSE(bad_cell.has("out"));

  const TinyStudy bad_data(R"(systems:
  a: {}
  b: {set: {data: {train: {source: gone, target: gone}, dev: {source: gone, target: gone}}}})");
  CHECK_THAT(bad_data.finish({}, 2).err, ContainsSubstring("gone"));
  CHECK_FALSE(bad_data.has("out/a"));

  const TinyStudy huge("systems: {a: {}, b: {set: {model: {layers: 900, d_model: 65536}}}}");
  CHECK_THAT(huge.finish({}, 2).err, ContainsSubstring("GB of memory"));
  CHECK_FALSE(huge.has("out/a"));
}

TEST_CASE("a dry run lists dropped keys, equal systems and hours, and writes nothing", "[study]") {
  const TinyStudy study(R"(seeds: [1, 2]
systems:
  a: {grid: {model.attention.score: [additive, concat]}}
  rnn: {set: {model.type: rnn, model.d_embed: 16, model.d_hidden: 16}}
)");
  const Outcome outcome = study.finish({"--dry-run"});
  CHECK_THAT(outcome.err, ContainsSubstring(R"("a-additive" and "a-concat" resolve to the same)"));
  CHECK_THAT(outcome.out, ContainsSubstring("rnn drops the inherited model.d_model, model.d_ff") &&
                              ContainsSubstring("2 of 2") && ContainsSubstring(" hours"));
  CHECK_FALSE(study.has("out"));
}

}  // namespace
}  // namespace attnlab::testing
