#include <config/example.h>
#include <support/config_text.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace attnlab::testing {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

TEST_CASE("numbers, flags and names are read in any usual spelling", "[config]") {
  CHECK(resolve_example("train: {epsilon: 1e-9}").at("train.epsilon") == "1.0e-09");
  CHECK(resolve_example("train: {epsilon: 2}").at("train.epsilon") == "2.0");
  CHECK(resolve_example("train: {steps: 1e5}").at("train.steps") == "100000");
  CHECK(resolve_example("train: {steps: 100_000}").at("train.steps") == "100000");
  CHECK(resolve_example("train: {seed: 010}").at("train.seed") == "10");
  CHECK(resolve_example("train: {seed: 9007199254740993}").at("train.seed") == "9007199254740993");
  CHECK(resolve_example("train: {shuffle: True}").at("train.shuffle") == "true");
  CHECK(resolve_example("train: {betas: 0.5}").at("train.betas") == "[0.5]");
  CHECK(resolve_example("data: {language: no}").at("data.language") == "\"no\"");
  CHECK(resolve_example("model: {type: RNN, cell: LSTM}").at("model.cell") == "lstm");
  CHECK(resolve_example("model: {attention: {score: concat}}") ==
        resolve_example("model: {attention: {score: additive}}"));
}

TEST_CASE("a bad value names its line and what was expected", "[config]") {
  CHECK(example_fault("model:\n  dropout: 1") ==
        "a.yaml:2: model.dropout must be a number, at least 0 and below 1, not \"1\"");
  CHECK_THAT(example_fault("model:\n  dropout: 0,3"), ContainsSubstring("with a point"));
  for (const std::string seed : {"1.5", "0x10", "1e30", ".nan", "[1]", "{a: 1}", "-1", "1 2"}) {
    CHECK_THAT(example_fault("train: {seed: " + seed + "}"), ContainsSubstring("a whole number"));
  }
  CHECK_THAT(example_fault("train: {epsilon: 1e999}"), ContainsSubstring("must be a number"));
  CHECK_THAT(example_fault("train:\n  betas:\n  - 0.9\n  - 2"),
             StartsWith("a.yaml:4: train.betas"));
  CHECK_THAT(example_fault("model: {type: transfromer}"),
             ContainsSubstring("did you mean \"transformer\"?"));
  CHECK_THAT(example_fault("model: {attention: dot}"),
             StartsWith("a.yaml:1: model.attention must be a map"));
}

TEST_CASE("an unknown key comes with the likely fix", "[config]") {
  CHECK(example_fault("model:\n  dropuot: 0.3") ==
        R"(a.yaml:2: unknown key "model.dropuot"; did you mean "model.dropout"?)");
  CHECK(example_fault("modle:\n  dropout: 0.3") ==
        R"(a.yaml:1: unknown key "modle"; did you mean "model"?)");
  CHECK_THAT(example_fault("dropout: 0.3"), ContainsSubstring("did you mean \"model.dropout\"?"));
  CHECK_THAT(example_fault("model.dropout: 0.3"), ContainsSubstring("nested maps"));
  CHECK_THAT(example_fault("model: {dropuot: null}"), ContainsSubstring("unknown key"));
  CHECK_THAT(example_fault("colour: {}"), ContainsSubstring("are: data, model, train"));
}

TEST_CASE("a key that would do nothing names the choice that idles it", "[config]") {
  CHECK(example_fault("model: {cell: gru}") ==
        R"(a.yaml:1: "model.cell" has no effect while model.type is "transformer"; )"
        R"(it applies to "rnn")");
  CHECK_THAT(example_fault("model: {attention: {score: dot, hidden: 8}}"),
             ContainsSubstring("while model.attention.score is \"dot\""));
  CHECK_THAT(example_fault("model: {type: rnn, attention: {encoder: {heads: 2}}}"),
             ContainsSubstring("while model.type is \"rnn\""));
}

TEST_CASE("a bad value is reported first, then an unread key, then a requirement", "[config]") {
  const std::string heads = "model:\n  attention:\n    heads: 3\n";
  CHECK(example_fault(heads) == "a.yaml:3: the heads must divide 128");
  CHECK_THAT(example_fault(heads + "  typo: 1\n"), StartsWith("a.yaml:4: unknown key"));
  CHECK_THAT(example_fault(heads + "  typo: 1\n  dropout: 2"), StartsWith("a.yaml:5: model.drop"));
}

TEST_CASE("a site overrides the shared section, which must still be used somewhere", "[config]") {
  const auto values = resolve_example("model: {attention: {heads: 4, source: {heads: 2}}}");
  CHECK(values.at("model.attention.encoder.heads") == "4");
  CHECK(values.at("model.attention.source.heads") == "2");
  CHECK_FALSE(values.contains("model.attention.heads"));
  CHECK_THAT(example_fault("model: {type: rnn, attention: {heads: 4, source: {heads: 2}}}"),
             ContainsSubstring("overridden by model.attention.source.heads"));
}

TEST_CASE("overriding sections chain, and carry their nested maps along", "[config]") {
  const auto read = [](const config::Section& root) {
    config::Section window = root.overriding("site").overriding("layer").section("window");
    return std::vector{window.integer("a", 0, {}, ""), window.integer("b", 0, {}, ""),
                       window.integer("c", 0, {}, "")};
  };
  CHECK(from_text("{window: {a: 1}, site: {window: {b: 2}, layer: {window: {c: 3}}}}", read) ==
        std::vector<int64_t>{1, 2, 3});
}

TEST_CASE("two keys of an exclusive group in one place are refused", "[config]") {
  CHECK(example_fault("train:\n  epochs: 1\n  steps: 2") ==
        "a.yaml:3: train.epochs and train.steps exclude each other; keep one");
}

TEST_CASE("each key that is read is declared for the reference", "[config]") {
  const auto declarations = load_text("", read_example).declarations;
  const auto dropout = std::ranges::find(declarations, "model.dropout", &config::Declaration::path);
  REQUIRE(dropout != declarations.end());
  CHECK(dropout->type == "number");
  CHECK(dropout->fallback == "0.1");
  CHECK(dropout->allowed == "at least 0 and below 1");
  CHECK(dropout->help == "The dropout rate.");
}

}  // namespace
}  // namespace attnlab::testing
