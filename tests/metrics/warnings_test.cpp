#include <attnlab/metrics/warnings.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace attnlab::metrics {
namespace {

using Catch::Matchers::ContainsSubstring;

using Lines = std::vector<std::string>;
using Files = std::vector<Lines>;

Lines warnings_for(const std::string& line, const std::string& reference,
                   const ScoringOptions& options = {}) {
  return scoring_warnings(Lines{line}, Files{Lines{reference}}, options);
}

TEST_CASE("a mismatch between text and settings draws one warning that names it") {
  const auto [line, reference, advice] = GENERATE(table<std::string, std::string, std::string>({
      {"我今天很喜欢猫。", "我今天很喜欢狗。", R"("zh")"},
      {"私は猫が好きです。", "私は犬が好きです。", R"("char")"},
      {"a dog runs.", "A dog runs.", "output is all lowercase"},
      {"A dog runs.", "a dog runs.", "references are all lowercase"},
      {"A dog runs .", "A dog runs.", "detokenise"},
      {"a dog runs .", "a cat runs .", R"("none")"},
      {"A big cafe\u0301.", "A big café.", "NFC"},
      {"A big café.", "A big cafe\u0301.", "NFC"},
      {"A d@@ og runs.", "A dog runs.", "subword"},
  }));
  const Lines warnings = warnings_for(line, reference);
  INFO(line);
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings.front(), ContainsSubstring(advice));
}

TEST_CASE("the tokenizer none draws a warning only on text that is not tokenised") {
  CHECK(warnings_for("A dog runs.", "A dog runs.", {.tokenizer = Tokenizer::none}).size() == 1);
  CHECK(warnings_for("a dog runs .", "a dog runs .", {.tokenizer = Tokenizer::none}).empty());
}

TEST_CASE("text that suits its settings draws no warning") {
  CHECK(warnings_for("A dog runs.", "A cat runs.").empty());
  CHECK(warnings_for("", "A cat runs.").empty());
  CHECK(warnings_for("a dog runs.", "A dog runs.", {.lowercase = true}).empty());
  CHECK(warnings_for("我今天很喜欢猫。", "我今天很喜欢狗。", {.tokenizer = Tokenizer::zh}).empty());
  CHECK(warnings_for("我 今天 很 喜欢 猫 。", "我 今天 很 喜欢 狗 。").empty());
}

TEST_CASE("text in NFC draws no warning, though it has combining marks") {
  // An affricate's tie and a Bengali letter with its dot, neither of which NFC composes.
  for (const std::string line : {"t\u0361ʃ aː ɛ\u0303 n", "a b c \u09AF\u09BC"}) {
    CHECK(warnings_for(line, line).empty());
  }
}

TEST_CASE("a reference that NFC would change draws a warning, unless both sides are normalised") {
  const Files references{{"a b c \u09DF"}};
  CHECK_THAT(reference_warnings(references, {}).at(0),
             ContainsSubstring("NFC would change 1 line"));
  CHECK(reference_warnings(references, {.nfc = true}).empty());
}

TEST_CASE(
    "references that are not sentences, or do not suit the metric, are told before any output") {
  const auto [reference, advice] = GENERATE(table<std::string, std::string>({
      {"gelaufen", R"(use the metric "exact")"},
      {"A dog runs home\tOne dog goes home", "tabs"},
      {"0 ||| A dog runs home ||| -1.5", "|||"},
      {"<seg id=\"1\">A dog runs home</seg>", "markup"},
      {R"({"de": "A dog runs home"})", "JSON"},
      {"A d@@ og runs home", "--subwords bpe"},
      {"▁A ▁d og ▁runs", "--subwords sentencepiece"},
      {"A d ##og runs home", "--subwords wordpiece"},
  }));
  const Lines warnings = reference_warnings(Files{{reference}}, {});
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings.front(), ContainsSubstring(advice));
}

TEST_CASE("advice follows the metrics that are chosen") {
  CHECK(reference_warnings(Files{{"gelaufen"}}, {.metrics = {"exact", "cer"}}).empty());
  CHECK_THAT(reference_warnings(Files{{"我今天很喜欢狗。"}}, {.metrics = {"wer"}}).at(0),
             ContainsSubstring(R"("cer")"));
  CHECK(reference_warnings(Files{{"<unk> and then <unk>", "Il-Ġermanja u Ġappun huma pajjiżi"}}, {})
            .empty());
}

TEST_CASE("a blank reference draws a warning") {
  const Files references{{"a b c d", "e f g h"}, {"", "e f g i"}};
  CHECK_THAT(reference_warnings(references, {}).at(0), ContainsSubstring("1 blank line"));
  CHECK_THAT(reference_warnings(Files{references.back()}, {}).at(0),
             ContainsSubstring("1 blank line; each is scored as a sentence"));
}

}  // namespace
}  // namespace attnlab::metrics
