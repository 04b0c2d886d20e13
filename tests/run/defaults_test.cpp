// A later release with another default is played by a run whose config calls a value a default.
#include <attnlab/config/parse.h>
#include <attnlab/setup/upgrade.h>
#include <run/file_run.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace attnlab::testing::defaults {
namespace {

using Catch::Matchers::ContainsSubstring;

RunConfig under_earlier_default(const ToyRun& run, const std::string& assignment) {
  SavedConfig saved = saved_form(run.config({assignment}));
  saved.defaults.push_back(assignment.substr(0, assignment.find('=')));
  return load_saved(saved, "earlier.yaml");
}

TEST_CASE("a key left at its default takes the stored value, also in more training", "[run]") {
  const std::string earlier =
      GENERATE("train.label_smoothing=0.3", "model.attention.source.normalizer=sparsemax",
               "model.norm=pre", "train.optimizer.type=sgd", "vocab.joint=false",
               "decode.max_length_extra=0", "evaluate.lowercase=true");
  CAPTURE(earlier);
  const FileRun run;
  execute_run(under_earlier_default(run, earlier), run.folder, run.options);
  CHECK_THAT(run.messages_of(),
             ContainsSubstring("already finished") &&
                 ContainsSubstring("keeps its " + earlier.substr(0, earlier.find('='))));
  run.execute({"train.steps=7"});
  const FileRun fresh;
  fresh.execute({earlier, "train.steps=7"});
  CHECK(run.outcome() == fresh.outcome());
}

TEST_CASE("a value that the user gives, or takes away, is a change", "[run]") {
  const FileRun earlier;
  execute_run(under_earlier_default(earlier, "train.label_smoothing=0.3"), earlier.folder,
              earlier.options);
  CHECK(earlier.standing({"train.label_smoothing=0.3"}) == Standing::finished);
  CHECK(earlier.standing({"train.label_smoothing=0.1"}) == Standing::stale);

  const FileRun given;
  given.execute({"train.label_smoothing=0.3"});
  CHECK_THROWS_WITH(given.execute(), ContainsSubstring("was 0.3 and is now 0.1"));
}

TEST_CASE("a default that follows another key goes on following it", "[run]") {
  const FileRun run;
  run.execute();
  run.execute({"decode.length_penalty.type=power"});
  CHECK(saved_config(run.folder).find("decode.length_penalty.alpha")->text == "1.0");
}

TEST_CASE("a stored length in steps outlives a default in epochs, but not a given one", "[run]") {
  const ToyRun run(
      "data: {task: copy, train_size: 20, dev_size: 2, test_size: 2}\nvocab: {type: "
      "word}\nmodel: " +
      small_rnn);
  RunOptions earlier = run.options;
  earlier.inherited.defaults = config::set_layer({"train.steps=3", "train.patience=null"});
  execute_run(run.config(), run.folder, earlier);
  CHECK(run.execute().updates == 3);
  CHECK(run.execute({"train.epochs=5"}).updates == 5);
}

TEST_CASE("a layer's return to the default survives the loss of the record", "[run]") {
  const std::vector<std::string> keys{
      "model.layers=2",
      "model.attention.encoder={positions: rotary, layers: {2: {positions: none}}}"};
  const FileRun run;
  run.execute(keys);
  std::filesystem::remove(run.folder.record());
  CHECK(run.standing(keys) == Standing::finished);
  CHECK(run.standing({keys[0], "model.attention.encoder.positions=rotary"}) == Standing::stale);
}

TEST_CASE("stating a format changes no config that a person wrote", "[run]") {
  const ToyRun run(
      "data: {task: copy}\nmodel: {type: rnn, attention: {source: {window: local_m}}}\nevaluate: "
      "{lowercase: false}");
  for (const char* format : {"format: 1\n", "format: 2\n"}) {
    run.files.write("stated.yaml", format + run.files.read("config.yaml"));
    CHECK(config::to_yaml(load_run_config(run.files / "stated.yaml").resolved.tree) ==
          config::to_yaml(run.config().resolved.tree));
  }
}

TEST_CASE("in a config of format 1, a value counts as a default only where it was one", "[run]") {
  const auto defaults_in = [](const std::string& yaml) {
    config::Node saved = config::parse_yaml(yaml, "", {});
    mark_format_1_defaults(saved);
    return default_keys(saved);
  };
  using Keys = std::vector<std::string>;
  CHECK(defaults_in("model: {type: rnn, dropout: 0.2, attention: {source: {heads: 8}}}") ==
        Keys{"model.dropout"});
  CHECK(defaults_in("model: {type: transformer, dropout: 0.2, attention: {source: {heads: 8}}}") ==
        Keys{"model.type", "model.attention.source.heads"});
  CHECK(defaults_in("data: {task: grammar, max_words: 12, min_words: 4}") ==
        Keys{"data.min_words"});
  CHECK(defaults_in("model: {attention: {encoder: {window: sliding, gate: none, layers: {2: {type: "
                    "standard, window: none, gate: none}}}}}") ==
        Keys{"model.attention.encoder.gate", "model.attention.encoder.layers.2.gate"});
  // (16 * 4)^-0.5, as equation 3 of Vaswani et al. has it.
  CHECK(defaults_in("{model: {d_model: 16}, train: {optimizer: {lr: 0.125}, schedule: {type: noam, "
                    "warmup: 4}}}") == Keys{"train.optimizer.lr"});
  CHECK(defaults_in(
            "{data: {corpus: cogs}, decode: {max_length_ratio: 1.0, max_length_extra: 30}}") ==
        Keys{"decode.max_length_extra"});
}

}  // namespace
}  // namespace attnlab::testing::defaults
