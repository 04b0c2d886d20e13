#include <attnlab/base/utf8.h>
#include <attnlab/metrics/bleu.h>
#include <attnlab/metrics/suitable.h>
#include <attnlab/metrics/unicode.h>
#include <attnlab/metrics/writing.h>
#include <attnlab/text/unicode.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

namespace attnlab::metrics {
namespace {

using Suited = std::optional<SuitedValue>;

Suited suit_subwords(References references, const ScoringOptions& options) {
  for (const std::vector<std::string>& file : references) {
    const text::Subwords style = text::find_subwords(file);
    if (style == text::Subwords::none || style == options.subwords) continue;
    return {{"subwords", text::subword_name(style), "the text is cut into subwords"}};
  }
  return std::nullopt;
}

/// One line is enough, since composing changes no other.
Suited suit_normal_form(References references, const ScoringOptions& options) {
  const auto is_composed = [](const std::string& line) { return text::composed(line) == line; };
  if (std::ranges::all_of(options.prepared(references), is_composed)) return std::nullopt;
  return {{"nfc", "true", "some of the text is not in Unicode's normal form C"}};
}

Suited suit_tokenizer(References references, const ScoringOptions& options) {
  const Tokenizer present = options.tokenizer;
  const bool splits_letters = present == Tokenizer::character;
  const auto unless = [](bool suits, const char* value, const char* reason) {
    return suits ? std::nullopt : Suited({"tokenize", value, reason});
  };
  switch (find_writing(options.prepared(references))) {
    case Writing::chinese:
      return unless(splits_letters || present == Tokenizer::zh, "zh", "the references are Chinese");
    case Writing::unspaced:
      return unless(splits_letters, "char", "the references have no spaces between words");
    case Writing::tokenised:
      return unless(present == Tokenizer::none, "none", "the references are tokenised");
    case Writing::untokenised:
      return unless(!splits_letters && present != Tokenizer::none, "13a",
                    "the references are ordinary sentences");
    case Writing::spaced:
    case Writing::segmented:
      break;
  }
  return std::nullopt;
}

Suited suit_metrics(References references, const ScoringOptions& options) {
  if (options.metrics.empty() || options.metrics.front() != "bleu") return std::nullopt;
  const std::vector<std::string> lines = options.prepared(references);
  // A Chinese sentence is not short, even to a user who asks for 13a.
  const Tokenizer tokenizer =
      lacks_spaces(find_writing(lines)) ? Tokenizer::character : options.tokenizer;
  size_t in_short_lines = 0;
  size_t in_long_lines = 0;
  for (const std::string& line : lines) {
    const std::u32string tokens = tokenize(decode_utf8(line), tokenizer);
    const size_t words = split_words(tokens).size();
    (words < Bleu::orders ? in_short_lines : in_long_lines) += words;
  }
  if (in_short_lines <= 4 * in_long_lines) return std::nullopt;
  ScoringOptions reordered = options;
  SuitedValue suited{"metrics", "", "the references are too short for BLEU's 4-grams"};
  suited.apply_to(reordered);
  suited.value = fmt::format("[{}]", fmt::join(reordered.metrics, ", "));
  return suited;
}

}  // namespace

void SuitedValue::apply_to(ScoringOptions& options) const {
  if (key == "subwords") options.subwords = text::parse_subwords(value);
  if (key == "nfc") options.nfc = true;
  if (key == "tokenize") options.tokenizer = parse_tokenizer(value);
  if (key == "metrics") {
    std::erase(options.metrics, "chrf");
    options.metrics.insert(options.metrics.begin(), "chrf");
  }
}

std::vector<SuitedValue> suit_references(References references, const ScoringOptions& options,
                                         const std::set<std::string>& given) {
  std::vector<SuitedValue> values;
  ScoringOptions suited = options;
  // Each sees the text as those before it leave it.
  for (const auto suit : {suit_subwords, suit_normal_form, suit_tokenizer, suit_metrics}) {
    const Suited found = suit(references, suited);
    if (!found || given.contains(found->key)) continue;
    found->apply_to(suited);
    values.push_back(*found);
  }
  return values;
}

void require_scorable(References references, const ScoringOptions& options,
                      const std::set<std::string>& given, const Location& where) {
  const std::vector<std::string> lines = options.prepared(references);
  if (!options.literal && std::ranges::all_of(lines, text::is_blank)) {
    throw InputError(where, "every reference is blank, so there is nothing to score against");
  }
  if ((options.wants("wer") || options.wants("ter")) && !given.contains("tokenize") &&
      lacks_spaces(find_writing(lines))) {
    throw InputError(where,
                     "the references have no spaces between words, so WER and TER would take a "
                     "whole clause for a word; use the metric cer, or keep them by setting "
                     "--tokenize or evaluate.tokenize");
  }
}

}  // namespace attnlab::metrics
