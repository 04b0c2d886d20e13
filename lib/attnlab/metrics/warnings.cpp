#include <attnlab/base/utf8.h>
#include <attnlab/metrics/suitable.h>
#include <attnlab/metrics/unicode.h>
#include <attnlab/metrics/warnings.h>
#include <attnlab/metrics/writing.h>
#include <attnlab/text/unicode.h>
#include <fmt/format.h>

#include <algorithm>

namespace attnlab::metrics {
namespace {

/// Of the lines that are not blank; -1 if there are none.
double share_with_capitals(std::span<const std::string> lines) {
  const auto written = std::ssize(lines) - std::ranges::count_if(lines, text::is_blank);
  const auto cased = std::ranges::count_if(lines, [](const std::string& line) {
    const std::u32string letters = decode_utf8(line);
    return lowercased(letters) != letters;
  });
  return written > 0 ? static_cast<double>(cased) / static_cast<double>(written) : -1;
}

}  // namespace

std::vector<std::string> reference_warnings(References references, const ScoringOptions& options) {
  std::vector<std::string> warnings;
  for (const auto& [key, value, reason] : suit_references(references, options, {})) {
    // BLEU over characters is a fair choice for any language.
    const bool by_choice = !options.wants("bleu") || options.tokenizer == Tokenizer::character;
    if (key == "tokenize" && by_choice) continue;
    warnings.push_back(
        fmt::format("{}, so \"{}: {}\" would suit better than what is set", reason, key, value));
  }
  if ((options.wants("wer") || options.wants("ter")) &&
      lacks_spaces(find_writing(options.prepared(references)))) {
    warnings.emplace_back(
        R"(the references have no spaces between words, so "cer" would suit better than WER or TER)");
  }
  return warnings;
}

std::optional<std::string> case_mismatch(std::span<const std::string> hypotheses,
                                         References references, const ScoringOptions& options) {
  if (options.lowercase || options.metrics == std::vector<std::string>{"ter"}) return std::nullopt;
  const double output = share_with_capitals(options.prepared(hypotheses));
  const double wanted = share_with_capitals(options.prepared(references));
  if (output == 0 && wanted > 0.5) {
    return "the output is all lowercase but the references are not, and case counts in the score";
  }
  if (wanted == 0 && output > 0.5) {
    return "the references are all lowercase but the output is not, and case counts in the score";
  }
  return std::nullopt;
}

std::optional<std::string> word_mismatch(std::span<const std::string> hypotheses,
                                         References references, const ScoringOptions& options) {
  const bool by_spaces = options.wants("wer") || options.wants("ter");
  const bool by_tokens = options.wants("bleu") && options.tokenizer != Tokenizer::character;
  if (!by_spaces && !by_tokens) return std::nullopt;
  const Writing output = find_writing(options.prepared(hypotheses));
  const Writing wanted = find_writing(options.prepared(references));
  if (output == Writing::tokenised && wanted == Writing::untokenised) {
    return "the output is tokenised but the references are not";
  }
  if ((wanted == Writing::tokenised && output == Writing::untokenised) ||
      (wanted == Writing::segmented && lacks_spaces(output) &&
       options.tokenizer != Tokenizer::zh)) {
    return "the references are tokenised but the output is not";
  }
  return std::nullopt;
}

}  // namespace attnlab::metrics
