#include <attnlab/base/error.h>
#include <attnlab/base/replaced.h>
#include <attnlab/base/utf8.h>
#include <attnlab/text/subwords.h>
#include <attnlab/text/unicode.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace attnlab::text {
namespace {

size_t count_marks(std::string_view line, std::string_view mark) {
  size_t count = 0;
  for (size_t at = 0; (at = line.find(mark, at)) != std::string::npos; at += mark.size()) ++count;
  return count;
}

/// Unlike a heading, or the "##-year-old" of text whose digits are masked.
bool has_word_piece(std::string_view line) {
  constexpr std::string_view mark = " ##";
  for (size_t at = 0; (at = line.find(mark)) != std::string::npos;) {
    line.remove_prefix(at + mark.size());
    std::string_view rest = line;
    if (!rest.empty()) take_code_point(rest);
    if (has_letter_or_digit(line.substr(0, line.size() - rest.size()))) return true;
  }
  return false;
}

bool has_marks(std::string_view line, Subwords style) {
  switch (style) {
    case Subwords::none:
      return false;
    case Subwords::bpe:
      // A diff has "@@ -1 +1 @@ " as words of their own.
      return count_marks(line, "@@ ") >
             count_marks(line, " @@ ") + (line.starts_with("@@ ") ? 1 : 0);
    case Subwords::sentencepiece:
      return count_marks(line, "▁") > 0;
    case Subwords::wordpiece:
      return has_word_piece(line);
    case Subwords::joiner:
      return count_marks(line, "￭") > 0;
    case Subwords::suffix:
      return count_marks(line, "</w>") > 0;
    case Subwords::bytes:  // Maltese words start with this letter too, but few of them.
      return 2 * count_marks(line, " Ġ") > std::max<size_t>(count_marks(line, " "), 2);
  }
  return false;
}

/// GPT-2's alphabet: a printable byte of Latin-1 stands for itself, and the other 68 follow from
/// U+0100 in order. A line with any other letter is not in it.
std::string from_byte_letters(const std::string& line) {
  std::string bytes;
  for (const char32_t letter : decode_utf8(line)) {
    if (letter > 0x143) return line;
    if (letter == U' ') continue;
    const char32_t moved = letter <= 0x120 ? letter - 0x100 : letter - 0x121 + 0x7F;
    bytes += static_cast<char>(letter < 0x100 ? letter : letter == 0x143 ? 0xAD : moved);
  }
  return bytes;
}

}  // namespace

const std::vector<std::string>& subword_names() {
  static const std::vector<std::string> names{"none",   "bpe",    "sentencepiece", "wordpiece",
                                              "joiner", "suffix", "bytes"};
  return names;
}

const std::string& subword_name(Subwords style) {
  return subword_names().at(static_cast<size_t>(style));
}

Subwords parse_subwords(std::string_view name) {
  const auto found = std::ranges::find(subword_names(), name);
  if (found == subword_names().end()) {
    throw InputError(fmt::format("unknown style of subwords \"{}\"; the choices are {}", name,
                                 fmt::join(subword_names(), ", ")));
  }
  return static_cast<Subwords>(found - subword_names().begin());
}

Subwords find_subwords(std::span<const std::string> lines) {
  const auto written = std::ssize(lines) - std::ranges::count_if(lines, is_blank);
  for (size_t index = 1; index < subword_names().size(); ++index) {
    const auto style = static_cast<Subwords>(index);
    const auto marked =
        std::ranges::count_if(lines, [&](const auto& line) { return has_marks(line, style); });
    if (marked > 1 ? 10 * marked >= written : marked == 1 && written <= 3) return style;
  }
  return Subwords::none;
}

std::string join_subwords(std::string line, Subwords style) {
  const auto at_marks = [&](std::string_view mark) {
    return count_marks(line, mark) == 0 ? line
                                        : tidy_spaces(replaced(replaced(line, " ", ""), mark, " "));
  };
  switch (style) {
    case Subwords::none:
      return line;
    case Subwords::bpe:
      return replaced(line.ends_with("@@") ? line + ' ' : line, "@@ ", "");
    case Subwords::sentencepiece:
      return at_marks("▁");
    case Subwords::wordpiece:
      return replaced(line, " ##", "");
    case Subwords::joiner:
      return replaced(replaced(replaced(replaced(line, "￭ ￭", ""), "￭ ", ""), " ￭", ""), "￭", "");
    case Subwords::suffix:
      return at_marks("</w>");
    case Subwords::bytes:
      return count_marks(line, "Ġ") == 0 ? line : tidy_spaces(from_byte_letters(line));
  }
  return line;
}

}  // namespace attnlab::text
