#include <attnlab/base/utf8.h>
#include <attnlab/metrics/unicode.h>
#include <attnlab/metrics/warnings.h>
#include <attnlab/text/unicode.h>

#include <algorithm>

namespace attnlab::metrics {
namespace {

using Line = std::u32string_view;

/// The fraction of the lines with any text that pass `test`.
double share(std::span<const std::string> lines, bool (*test)(Line)) {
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

bool is_decomposed(const std::string& line) {
  return decode_utf8(text::composed(line)).size() < decode_utf8(line).size();
}

bool has_subword_marks(Line line) {
  return line.find(U"@@ ") != Line::npos || line.find(U'▁') != Line::npos;
}

}  // namespace

std::vector<std::string> scoring_warnings(std::span<const std::string> hypotheses,
                                          std::span<const std::vector<std::string>> references,
                                          const BleuOptions& options) {
  const auto references_mostly = [references](bool (*test)(Line)) {
    return std::ranges::any_of(references,
                               [test](const auto& file) { return share(file, test) > 0.5; });
  };
  const auto output_mostly = [hypotheses](bool (*test)(Line)) {
    return share(hypotheses, test) > 0.5;
  };

  std::vector<std::string> warnings;
  if (options.tokenizer != Tokenizer::character) {
    if (references_mostly(needs_characters)) {
      warnings.emplace_back(
          R"(the references have no spaces between words, so BLEU needs the tokenizer "char")");
    } else if (options.tokenizer != Tokenizer::zh && references_mostly(needs_zh)) {
      warnings.emplace_back(R"(the references look Chinese, so BLEU needs the tokenizer "zh")");
    }
  }
  if (!options.lowercase) {
    if (share(hypotheses, has_lowercase_only) == 1 && references_mostly(has_capital)) {
      warnings.emplace_back(
          "the output is all lowercase but the references are not, and case counts in the score");
    } else if (output_mostly(has_capital) && share(references.front(), has_lowercase_only) == 1) {
      warnings.emplace_back(
          "the references are all lowercase but the output is not, and case counts in the score");
    }
  }
  if (output_mostly(has_detached_stop) && references_mostly(has_attached_stop)) {
    warnings.emplace_back("the output looks tokenised but the references do not; detokenise it");
  } else if (options.tokenizer == Tokenizer::none && references_mostly(has_attached_stop)) {
    warnings.emplace_back(
        R"(the references do not look tokenised, so the tokenizer "none" leaves punctuation on words)");
  } else if ((options.tokenizer == Tokenizer::mteval_13a || options.tokenizer == Tokenizer::intl) &&
             references_mostly(has_detached_stop)) {
    warnings.emplace_back(
        R"(the references look tokenised; published scores on such text use the tokenizer "none")");
  }
  if (output_mostly(has_subword_marks) && !references_mostly(has_subword_marks)) {
    warnings.emplace_back(R"(the output holds subword marks ("@@" or "▁"); join the pieces first)");
  }
  if (std::ranges::any_of(hypotheses, is_decomposed) !=
      std::ranges::any_of(references.front(), is_decomposed)) {
    warnings.emplace_back(
        "only one of the output and the references has decomposed accents, which do not match "
        "composed ones; convert both to NFC");
  }
  return warnings;
}

}  // namespace attnlab::metrics
