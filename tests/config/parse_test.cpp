#include <attnlab/config/parse.h>
#include <config/example.h>
#include <fmt/format.h>
#include <support/files.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace attnlab::testing {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

TEST_CASE("a YAML file as editors save it reads as the clean one", "[config]") {
  const auto clean = resolve_example("model:\n  type: rnn\n  dropout: null\n");
  REQUIRE(clean.at("model.type") == "rnn");
  CHECK(resolve_example("\xef\xbb\xbfmodel:\r\n  type: rnn  \r\n  dropout: null\r\n") == clean);
  CHECK(resolve_example("model:\r  type: rnn\r  dropout: ~") == clean);
  CHECK(resolve_example("---\n# caf\xe9\nmodel:\n\t\n  type:\trnn\t# note\n---\n") == clean);
  CHECK(resolve_example(R"({"model": {"type": "rnn", "dropout": null}})") == clean);
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (const char letter : std::string("model:\r\n  type: rnn\r\n  dropout: null\r\n")) {
    little += {letter, '\0'};
    big += {'\0', letter};
  }
  CHECK(resolve_example(little) == clean);
  CHECK(resolve_example(big) == clean);
}

TEST_CASE("half a character of UTF-16 is refused, with its line", "[config]") {
  CHECK_THROWS_WITH(config::parse_yaml(std::string("\xff\xfe\n\0\0\xdc", 6), "a.yaml", "."),
                    StartsWith("a.yaml:2: the UTF-16 text is damaged"));
}

TEST_CASE("aliases copy, and a map's own keys win over merged ones", "[config]") {
  const auto values = resolve_example(R"(
model:
  attention:
    encoder: &shared {score: additive, heads: 4}
    source: {heads: 2, <<: *shared}
)");
  CHECK(values.at("model.attention.encoder.heads") == "4");
  CHECK(values.at("model.attention.source.heads") == "2");
  CHECK(values.at("model.attention.source.score") == "additive");
  const config::Node root = config::parse_yaml("{<<: [{a: 1}, {a: 2, b: 3}]}", "a.yaml", "/");
  CHECK(config::to_flow(root) == "{a: 1, b: 3}");
}

TEST_CASE("the escapes that PyYAML writes give their characters", "[config]") {
  CHECK(config::parse_yaml(R"("à\_\N\xE9")", "a.yaml", "/").text == "à\u00a0\u0085é");
}

TEST_CASE("slips in YAML name the line and the fix", "[config]") {
  CHECK_THAT(example_fault("model:\n  dropout:\ntrain: {}"),
             StartsWith("a.yaml:2: \"dropout\" has no value"));
  CHECK_THAT(example_fault("model:\nnull: 1"), StartsWith("a.yaml:1: \"model\" has no value"));
  CHECK_THAT(example_fault("train: {}\nmodel:"), StartsWith("a.yaml:2: \"model\" has no value"));
  CHECK_THAT(example_fault("model: {dropout: 0,3}"), ContainsSubstring("with a point"));
  CHECK_THAT(example_fault("model: {dropout:0.3}"), ContainsSubstring("space after the colon"));
  CHECK_THAT(example_fault("model: {}\n\nmodel: {}"),
             StartsWith("a.yaml:3: \"model\" is repeated from line 1"));
  CHECK(example_fault("model:\n\ttype: rnn") == "a.yaml:2: a tab in the indentation; use spaces");
  CHECK_THAT(example_fault("model:\n\u00a0 type: rnn"), StartsWith("a.yaml:2: a no-break space"));
  CHECK_THAT(example_fault("model:\u00a0{}"), StartsWith("a.yaml:1: a no-break space"));
  CHECK_THAT(example_fault("model: {}\n---\ntrain: {}"), StartsWith("a.yaml:3: a second YAML"));
  CHECK_THAT(example_fault("data:\n  language: caf\xe9"),
             StartsWith("a.yaml:2: this is not UTF-8"));
  CHECK_THAT(example_fault("model: !include b.yaml"), ContainsSubstring("\"!include\" is not"));
  CHECK_THAT(example_fault("model: {type: rnn\ntrain: {}"), ContainsSubstring("not valid YAML"));
  CHECK_THAT(example_fault(", model"), ContainsSubstring("not valid YAML"));
}

TEST_CASE("runaway YAML is refused with the limit", "[config]") {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n";
  for (int level = 1; level < 12; ++level) {
    bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", level, level - 1);
  }
  CHECK_THAT(example_fault(bomb), ContainsSubstring("limit of 50000 values"));
  CHECK_THAT(example_fault("a: " + std::string(1000, '[') + std::string(1000, ']')),
             ContainsSubstring("limit of 32 levels"));
  CHECK(example_fault("a: &loop [*loop]") == "a.yaml:1: an alias refers to itself");
  const TempFolder folder;
  const auto huge = folder.write("huge.yaml", std::string(5 << 20, '#'));
  CHECK_THAT(refusal([&] { config::parse_file(huge); }), ContainsSubstring("limit of 4 MiB"));
}

}  // namespace
}  // namespace attnlab::testing
