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
  const Files references{Lines(3, reference)};
  Lines warnings = reference_warnings(references, options);
  for (const auto mismatch : {case_mismatch, word_mismatch}) {
    if (const auto found = mismatch(Lines(3, line), references, options))
      warnings.push_back(*found);
  }
  return warnings;
}

TEST_CASE("a mismatch between text and settings draws one warning that names it") {
  const auto [line, reference, advice] = GENERATE(table<std::string, std::string, std::string>({
      {"我今天很喜欢猫。", "我今天很喜欢狗。", "tokenize: zh"},
      {"a dog runs.", "A dog runs.", "output is all lowercase"},
      {"A dog runs.", "a dog runs.", "references are all lowercase"},
      {"A dog runs .", "A dog runs.", "output is tokenised"},
      {"我今天很喜欢猫。", "我 今天 很 喜欢 狗 。", "references are tokenised"},
      {"A big café.", "A big cafe\u0301.", "nfc: true"},
      {"gelaufen", "gelaufen", "too short for BLEU"},
  }));
  const Lines warnings = warnings_for(line, reference);
  INFO(line);
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings.front(), ContainsSubstring(advice));
}

TEST_CASE("the tokenizer none draws a warning only on text that is not tokenised") {
  const ScoringOptions none{.tokenizer = Tokenizer::none};
  CHECK(warnings_for("A dog runs home.", "A dog runs home.", none).size() == 1);
  CHECK(warnings_for("a dog runs .", "a dog runs .", none).empty());
}

TEST_CASE("text that suits its settings draws no warning") {
  CHECK(warnings_for("A dog runs.", "A cat runs.").empty());
  CHECK(warnings_for("", "A cat runs.").empty());
  CHECK(warnings_for("a dog runs.", "A dog runs.", {.lowercase = true}).empty());
  CHECK(warnings_for("A dog runs .", "A dog runs.", {.tokenizer = Tokenizer::character}).empty());
  CHECK(warnings_for("我今天很喜欢猫。", "我今天很喜欢狗。", {.tokenizer = Tokenizer::zh}).empty());
  CHECK(warnings_for("我 今天 很 喜欢 猫 。", "我 今天 很 喜欢 狗 。").empty());
}

TEST_CASE("advice follows the metrics that are chosen") {
  CHECK(reference_warnings(Files{{"gelaufen"}}, {.metrics = {"exact", "cer"}}).empty());
  CHECK(warnings_for("A dog runs .", "A dog runs.", {.metrics = {"chrf"}}).empty());
  CHECK_THAT(reference_warnings(Files{{"我今天很喜欢狗。"}}, {.metrics = {"wer"}}).at(0),
             ContainsSubstring(R"("cer")"));
}

}  // namespace
}  // namespace attnlab::metrics
