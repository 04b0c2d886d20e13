// TER's expected values are sacreBLEU 2.6.0's; the others are arithmetic.

#include <attnlab/metrics/alignment.h>
#include <attnlab/metrics/catalogue.h>
#include <support/refusal.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace attnlab::metrics::catalogue_tests {
namespace {

using Catch::Matchers::ContainsSubstring;
using Lines = std::vector<std::string>;
using Files = std::vector<Lines>;

auto near(double value) { return Catch::Matchers::WithinAbs(value, 1e-9); }

double score(const std::string& name, const Lines& output, const Files& references,
             const ScoringOptions& options = {}) {
  return make_metric(name, options)->corpus_score(output, references);
}

TEST_CASE("exact match counts the lines that equal any reference") {
  const Lines output{"a b", "a  b", "A b", "c"};
  CHECK(score("exact", output, {{"a b", "a b", "a b", "d"}}) == 50);
  CHECK(score("exact", output, {{"a b", "a b", "a b", "d"}, {"x", "x", "x", "c"}}) == 75);
  CHECK(score("exact", output, {{"a b", "a b", "a b", "d"}}, {.lowercase = true}) == 75);
}

TEST_CASE("an edit rate sums the edits over the corpus, and can exceed 100") {
  CHECK_THAT(score("wer", {"a x c", "d e f g"}, {{"a b c d", "e f"}}), near(100 * 4 / 6.0));
  CHECK_THAT(score("cer", {"sitting"}, {{"kitten"}}), near(50));
  CHECK_THAT(score("cer", {"né e"}, {{"née"}}), near(100 / 3.0));
  CHECK(score("wer", {"a b c"}, {{"d"}}) == 300);
  CHECK(score("wer", {"a b"}, {{"x y z"}, {"a b c d"}}) == 50);
  CHECK_THAT(testing::refusal(
                 [] { score("cer", {std::string(60'000, 'a')}, {{std::string(60'000, 'b')}}); }),
             ContainsSubstring("limit"));
}

TEST_CASE("TER counts a shifted phrase as one edit, over the references' mean length") {
  // The example of Snover et al. (2006): a shift, two substitutions and an insertion.
  CHECK_THAT(
      score(
          "ter", {"this week the saudis denied information published in the new york times"},
          {{"SAUDI ARABIA denied THIS WEEK information published in the AMERICAN new york times"}}),
      near(100 * 4 / 13.0));
  CHECK_THAT(score("ter", {"c d a b"}, {{"a b c d"}, {"x y"}}), near(100 / 3.0));
  CHECK(score("ter", {"a"}, {{""}}, {.literal = true}) == 100);
  CHECK(score("ter", {""}, {{"a b"}}) == 100);
}

TEST_CASE("a blank reference is no reference, in every metric of text") {
  const std::string name = GENERATE("bleu", "chrf", "chrf++", "exact", "wer", "cer", "ter");
  INFO(name);
  const Lines output{"a b c d", "", "i j k l", "m n"};
  const Lines whole{"a b c d e f g h i", "e f g h", "i j k l", "m n o"};
  const double expected = score(name, output, {whole});
  CHECK(score(name, output, {whole, {"", " ", whole[2], "\u200B"}}) == expected);

  Lines longer = output;
  longer.emplace_back("words with no reference");
  Files gap{whole};
  gap.front().emplace_back("");
  CHECK(score(name, longer, gap) == expected);
  CHECK(make_metric(name)->signature(gap).starts_with("nrefs:var|"));
  CHECK(make_metric(name, {.literal = true})->signature(gap).starts_with("nrefs:1|"));
}

TEST_CASE("edit rates treat all spaces alike") {
  const Files references{{"10\u202F000\u00A0euros  !"}};
  CHECK(score("wer", {"10 000 euros !"}, references) == 0);
  CHECK(score("cer", {"10 000 euros !"}, references) == 0);
  CHECK(score("wer", {"10 000 euros !"}, references, {.literal = true}) == 150);
}

TEST_CASE("a stored signature gives the stored score, whether or not it was literal") {
  const std::string name = GENERATE("wer", "cer", "ter", "bleu");
  const Files references = GENERATE(Files{{"a b c d\u00A0e", "f"}}, Files{{"a b c d e", ""}});
  const ScoringOptions options{.literal = GENERATE(false, true)};
  const Lines output{"a b c d e", "f"};
  const std::string signature = make_metric(name, options)->signature(references);
  CHECK(score(name, output, references, options_in_signature(signature)) ==
        score(name, output, references, options));
}

TEST_CASE("links in another notation are told from links that are merely poor") {
  const Lines gold(20, "0-1 1-3 2-0 3p2");
  const auto notation = [&](const std::string& line) {
    const LinkNotation found = find_other_notation(Lines(20, line), gold);
    return std::pair(found.shifted, found.reversed);
  };
  CHECK(notation("0-1 1-3 2-0") == std::pair(false, false));
  CHECK(notation("0-0 1-1 2-2 3-3") == std::pair(false, false));
  CHECK(notation("1-0 3-1 0-2") == std::pair(false, true));
  CHECK(notation("1-2 2-4 3-1") == std::pair(true, false));
  CHECK(notation("2-1 4-2 1-3") == std::pair(true, true));
}

TEST_CASE("AER credits a possible link without requiring it") {
  // |A| = 4, |S| = 3, |A ∩ S| = 2, |A ∩ P| = 3
  CHECK_THAT(score("aer", {"0-0 1-2 3-3", "0-0"}, {{"0-0 1-1 1p2 2p2", "0-0"}}),
             near(100 * 2 / 7.0));
  CHECK(score("aer", {"0-0"}, {{"0-0 1p1"}}) == 0);
  CHECK(score("aer", {"0-0", "0-0 1-1"}, {{"0-0", ""}}) == 50);
}

TEST_CASE("grow-diag adds only neighbours whose words are both free") {
  const auto joined = [](const char* forward, const char* backward) {
    return text::links_line(grow_diag(text::parse_links(forward), text::parse_links(backward)));
  };
  CHECK(joined("0-0 1-1 5-5", "0-0 2-2 0-1") == "0-0 1-1 2-2");
  CHECK(joined("2-2 1-1", "2-2 0-0") == "0-0 1-1 2-2");
  CHECK(joined("0-0", "1-1").empty());
}

TEST_CASE("only error rates are better when lower") {
  for (const std::string& name : metric_names()) {
    CHECK(make_metric(name)->lower_is_better() == name.ends_with("er"));
  }
}

TEST_CASE("joined subwords score as their words do") {
  const auto [style, pieces] = GENERATE(table<std::string, std::string>({
      {"bpe", "das Garten@@ t@@ ör ist"},
      {"sentencepiece", "▁das ▁Garten t ör ▁ist"},
      {"wordpiece", "das Garten ##t ##ör ist"},
      {"joiner", "das Garten￭ t ￭ör ist"},
      {"suffix", "das</w> Garten t ör</w> ist</w>"},
      {"bytes", "das ĠGarten t Ã¶r Ġist"},
  }));
  const ScoringOptions options{.subwords = text::parse_subwords(style)};
  CHECK(score("exact", {pieces}, {{"das Gartentör ist"}}, options) == 100);
  CHECK(score("exact", {"das Gartentör ist"}, {{pieces}}, options) == 100);
  CHECK(score("exact", {pieces}, {{"das Gartentör ist"}}) == 0);
}

TEST_CASE("a signature shows NFC and subwords, and gives its options back") {
  const ScoringOptions options{Tokenizer::zh, true, true, text::Subwords::bpe};
  const std::string signature = make_metric("bleu", options)->signature(1);
  CHECK_THAT(signature, ContainsSubstring("|unicode:nfc|subwords:bpe|"));
  CHECK(make_metric("bleu", options_in_signature(signature))->signature(1) == signature);
  CHECK(score("exact", {"\u09AF\u09BC"}, {{"\u09DF"}}, {.nfc = true}) == 100);
  CHECK(score("exact", {"\u09AF\u09BC"}, {{"\u09DF"}}) == 0);
}

}  // namespace
}  // namespace attnlab::metrics::catalogue_tests
