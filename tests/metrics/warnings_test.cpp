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
                   const BleuOptions& options = {}) {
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
      {"A cafe\u0301.", "A café.", "NFC"},
      {"A café.", "A cafe\u0301.", "NFC"},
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

}  // namespace
}  // namespace attnlab::metrics
