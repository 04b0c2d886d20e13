#include <attnlab/base/counted.h>
#include <attnlab/base/utf8.h>
#include <attnlab/metrics/unicode.h>
#include <attnlab/metrics/warnings.h>
#include <attnlab/text/appearance.h>
#include <attnlab/text/unicode.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>

namespace attnlab::metrics {
namespace {

using Line = std::u32string_view;
using Lines = std::vector<std::string>;
using Test = std::function<bool(Line)>;

/// The fraction of the lines with any text that pass `test`.
double share(std::span<const std::string> lines, const Test& test) {
  double passed = 0;
  double seen = 0;
  for (const std::string& line : lines) {
    const std::u32string text = join_words(decode_utf8(line), U" ");
    if (text.empty()) continue;
    ++seen;
    if (test(text)) ++passed;
  }
  return seen > 0 ? passed / seen : 0;
}

/// Whether most of the line is in runs of the script that no space divides into words.
bool mostly_unspaced(Line line, bool (*in_script)(char32_t)) {
  constexpr size_t longest_word = 4;
  size_t unspaced = 0;
  for (const Line word : split_words(line)) {
    const auto letters = static_cast<size_t>(std::ranges::count_if(word, in_script));
    if (letters > longest_word) unspaced += letters;
  }
  return 2 * unspaced > line.size();
}

bool is_han(char32_t letter) { return 0x3400 <= letter && letter <= 0x9FFF; }

/// Thai, Lao, Myanmar, Khmer and Japanese kana, which `zh` leaves joined.
bool is_other_unspaced(char32_t letter) {
  return (0x0E00 <= letter && letter <= 0x0EFF) || (0x1000 <= letter && letter <= 0x109F) ||
         (0x1780 <= letter && letter <= 0x17FF) || (0x3040 <= letter && letter <= 0x30FF);
}

bool needs_characters(Line line) {
  return std::ranges::any_of(line, is_other_unspaced) && mostly_unspaced(line, [](char32_t letter) {
           return is_han(letter) || is_other_unspaced(letter);
         });
}

bool needs_zh(Line line) { return mostly_unspaced(line, is_han); }
bool has_capital(Line line) { return lowercased(line) != line; }
bool has_lowercase_only(Line line) { return !has_capital(line); }
bool has_detached_stop(Line line) { return line.ends_with(U" ."); }
bool has_attached_stop(Line line) { return line.ends_with(U'.') && !has_detached_stop(line); }

bool is_not_nfc(const std::string& line) { return text::composed(line) != line; }

Lines prepared(std::span<const std::string> lines, const ScoringOptions& options) {
  Lines result;
  for (const std::string& line : lines) result.push_back(options.prepared(line));
  return result;
}

std::vector<Lines> prepared(std::span<const Lines> files, const ScoringOptions& options) {
  std::vector<Lines> result;
  for (const Lines& file : files) result.push_back(prepared(file, options));
  return result;
}

bool mostly(std::span<const Lines> files, const Test& test) {
  return std::ranges::any_of(files, [&](const Lines& file) { return share(file, test) > 0.5; });
}

/// What is amiss with one file, whatever the metric. `subject` is what it holds.
Lines form_warnings(const Lines& lines, std::string_view subject) {
  Lines warnings;
  if (const auto appearance = text::not_sentences(lines)) {
    warnings.push_back(fmt::format("in the {}, {}", subject, *appearance));
  }
  if (const text::Subwords style = text::find_subwords(lines); style != text::Subwords::none) {
    warnings.push_back(fmt::format(
        "subwords in the {0} are scored as words; to join the pieces first, use --subwords {1} or "
        "evaluate.subwords: {1}",
        subject, text::subword_name(style)));
  }
  if (const auto count = std::ranges::count_if(lines, is_not_nfc); count > 0) {
    warnings.push_back(fmt::format(
        "NFC would change {} of the {}, and text in another normal form does not match (attnlab's "
        "models write NFC); to normalise both sides, use --nfc or evaluate.nfc: true",
        counted(count, "line"), subject));
  }
  return warnings;
}

/// Why the metrics of words do not suit the references, if they do not.
std::optional<std::string> word_warning(std::span<const Lines> references,
                                        const ScoringOptions& options) {
  const Tokenizer tokenizer = options.tokenizer;
  const bool unspaced = mostly(references, needs_characters);
  const bool chinese = !unspaced && mostly(references, needs_zh);
  if ((unspaced || chinese) && (options.wants("wer") || options.wants("ter"))) {
    return R"(the references have no spaces between words, so WER and TER do not suit; use "cer")";
  }
  if (!options.wants("bleu")) return std::nullopt;
  if (unspaced && tokenizer != Tokenizer::character) {
    return R"(the references have no spaces between words, so BLEU needs the tokenizer "char")";
  }
  if (chinese && tokenizer != Tokenizer::character && tokenizer != Tokenizer::zh) {
    return R"(the references look Chinese, so BLEU needs the tokenizer "zh")";
  }
  if (tokenizer == Tokenizer::none && mostly(references, has_attached_stop)) {
    return R"(the references do not look tokenised, so the tokenizer "none" leaves punctuation on words)";
  }
  if (mostly(references,
             [&](Line line) { return split_words(tokenize(line, tokenizer)).size() < 4; })) {
    return "most references have fewer than 4 words, so BLEU, which needs 4-grams, says little and "
           R"(may be 0 for a perfect output; use the metric "exact", "cer" or "chrf")";
  }
  if ((tokenizer == Tokenizer::mteval_13a || tokenizer == Tokenizer::intl) &&
      mostly(references, has_detached_stop)) {
    return R"(the references look tokenised; published scores on such text use the tokenizer "none")";
  }
  return std::nullopt;
}

}  // namespace

Lines reference_warnings(std::span<const Lines> references, const ScoringOptions& options) {
  const std::vector<Lines> files = prepared(references, options);
  Lines warnings;
  if (const auto warning = word_warning(files, options)) warnings.push_back(*warning);
  int64_t blank = 0;
  for (const Lines& file : files) {
    for (const std::string& warning : form_warnings(file, "references")) {
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
    }
    blank += std::ranges::count_if(file, text::is_blank);
  }
  if (files.size() > 1 && blank > 0) {
    warnings.push_back(fmt::format(
        "the references have {}; as in sacreBLEU, each counts as a translation of no words, which "
        "favours short outputs. Fill each gap from another reference",
        counted(blank, "blank line")));
  } else if (blank > 0) {
    warnings.push_back(fmt::format(
        "the references have {}; each is scored as a sentence, so remove any title or empty row",
        counted(blank, "blank line")));
  }
  return warnings;
}

Lines output_warnings(std::span<const std::string> hypotheses, std::span<const Lines> references,
                      const ScoringOptions& options) {
  const Lines output = prepared(hypotheses, options);
  const std::vector<Lines> files = prepared(references, options);
  Lines warnings = form_warnings(output, "output");
  if (!options.lowercase && options.metrics != Lines{"ter"}) {
    if (share(output, has_lowercase_only) == 1 && mostly(files, has_capital)) {
      warnings.emplace_back(
          "the output is all lowercase but the references are not, and case counts in the score");
    } else if (share(output, has_capital) > 0.5 && share(files.front(), has_lowercase_only) == 1) {
      warnings.emplace_back(
          "the references are all lowercase but the output is not, and case counts in the score");
    }
  }
  if (share(output, has_detached_stop) > 0.5 && mostly(files, has_attached_stop)) {
    warnings.emplace_back("the output looks tokenised but the references do not; detokenise it");
  }
  return warnings;
}

Lines scoring_warnings(std::span<const std::string> hypotheses, std::span<const Lines> references,
                       const ScoringOptions& options) {
  Lines warnings = reference_warnings(references, options);
  std::ranges::copy(output_warnings(hypotheses, references, options), std::back_inserter(warnings));
  return warnings;
}

}  // namespace attnlab::metrics
