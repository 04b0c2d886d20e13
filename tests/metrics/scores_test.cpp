// Every expected score in this file was printed by sacreBLEU 2.6.0, with None for a blank
// reference.

#include <attnlab/base/error.h>
#include <attnlab/base/version.h>
#include <attnlab/metrics/bleu.h>
#include <attnlab/metrics/chrf.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace attnlab::metrics {
namespace {

using Catch::Matchers::ContainsSubstring;
using Lines = std::vector<std::string>;
using Files = std::vector<Lines>;

const Lines sample_output{"The cat sat on the mat, didn't it?",
                          "He paid $5.50 (or 5,000 ¥) in 1999-2000.",
                          "«Straße» und Größe: ÄÖÜ – so…",
                          "我今天很喜欢猫。",
                          "",
                          "short"};
const Lines first_reference{"The cat sat on a mat, didn't it?",
                            "he paid $5.50 (or 5,000¥) in 1999 - 2000.",
                            "«straße» und größe: äöü – so …",
                            "我今天很喜欢狗。",
                            "An answer is missing.",
                            "A short one"};
const Lines second_reference{"On the mat the cat sat.",
                             "He paid 5.50 dollars in 1999-2000.",
                             "«Straße» oder Größe",
                             "我很喜欢猫。",
                             "",
                             "short"};

auto near(double value) { return Catch::Matchers::WithinAbs(value, 1e-5); }

double line_score(const Metric& metric, const std::string& line, const Lines& references) {
  Files files;
  for (const std::string& reference : references) files.push_back({reference});
  return metric.corpus_score(Lines{line}, files);
}

/// Checks the sample's score as it is, without case, and against two references.
void check_sample(const Metric& cased, const Metric& uncased, const std::array<double, 3>& values) {
  CHECK_THAT(cased.corpus_score(sample_output, Files{first_reference}), near(values[0]));
  CHECK_THAT(uncased.corpus_score(sample_output, Files{first_reference}), near(values[1]));
  CHECK_THAT(cased.corpus_score(sample_output, Files{first_reference, second_reference}),
             near(values[2]));
}

TEST_CASE("BLEU equals sacreBLEU's under every tokenizer") {
  const auto [name, values] = GENERATE(table<std::string, std::array<double, 3>>({
      {"13a", {41.977723, 57.038879, 47.73804}},
      {"intl", {46.972596, 66.712369, 55.523515}},
      {"zh", {47.925385, 63.847405, 58.717071}},
      {"char", {66.37871, 75.562681, 77.913469}},
      {"none", {18.167687, 37.228802, 22.390464}},
  }));
  INFO(name);
  const Tokenizer tokenizer = parse_tokenizer(name);
  check_sample(Bleu({tokenizer, false}), Bleu({tokenizer, true}), values);
}

TEST_CASE("chrF and chrF++ equal sacreBLEU's") {
  check_sample(Chrf(), Chrf({.lowercase = true}), {65.742724, 78.059911, 69.522472});
  check_sample(Chrf({}, 2), Chrf({.lowercase = true}, 2), {60.815293, 73.67906, 65.408665});
}

TEST_CASE("each sentence has its own row of BLEU statistics") {
  const Statistics statistics = Bleu().statistics(sample_output, Files{first_reference});
  CHECK(std::ranges::equal(statistics.row(1), std::array{14, 13, 11, 9, 7, 5, 14, 13, 12, 11}));
  CHECK(std::ranges::equal(statistics.row(4), std::array{0, 5, 0, 0, 0, 0, 0, 0, 0, 0}));
  CHECK_THAT(Bleu::parts(statistics.totals()).brevity_penalty, near(0.808867));
}

TEST_CASE("BLEU smooths, clips and picks the reference length as sacreBLEU does") {
  const Bleu bleu;
  CHECK_THAT(line_score(bleu, "He paid 5 <unk> for it .", {"He paid 5 € for it ."}),
             near(29.847459));
  CHECK_THAT(line_score(bleu, "a b c d e", {"a x c y e"}), near(14.058533));
  CHECK_THAT(line_score(bleu, "the the the the the", {"the cat", "the the dog"}), near(21.36435));
  CHECK_THAT(line_score(bleu, "a b c d e", {"a b c d e f", "a b c d"}), near(100));
  CHECK(line_score(bleu, "a b c", {"a b c"}) == 0);
  CHECK(line_score(bleu, "", {"a b c d"}) == 0);
}

TEST_CASE("chrF averages over the orders that both sides are long enough for") {
  CHECK_THAT(line_score(Chrf(), "abc", {"ab"}), near(87.5));
  CHECK(line_score(Chrf(), "", {""}) == 0);
}

TEST_CASE("a signature gives the settings and names attnlab") {
  const std::string tail = "|version:attnlab-" + std::string(version());
  CHECK(Bleu().signature(1) == "nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp" + tail);
  CHECK(Chrf({.lowercase = true}, 2).signature(3) ==
        "nrefs:3|case:lc|eff:yes|nc:6|nw:2|space:no" + tail);
}

TEST_CASE("references of another length and unknown tokenizers are input errors") {
  CHECK_THROWS_AS(Bleu().statistics(Lines{"a"}, Files{Lines(2, "a")}), InputError);
  CHECK_THROWS_AS(Bleu().statistics(Lines{"a"}, Files{}), InputError);
  CHECK_THROWS_WITH(parse_tokenizer("moses"), ContainsSubstring("13a, intl, zh, char, none"));
}

}  // namespace
}  // namespace attnlab::metrics
