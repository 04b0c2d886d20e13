#include <attnlab/metrics/unicode.h>
#include <utf8proc.h>

namespace attnlab::metrics {
namespace {

utf8proc_int32_t code_of(char32_t letter) { return static_cast<utf8proc_int32_t>(letter); }

bool in_categories(char32_t letter, utf8proc_category_t first, utf8proc_category_t last) {
  const utf8proc_category_t category = utf8proc_category(code_of(letter));
  return first <= category && category <= last;
}

// utf8proc lacks the next two properties; these are their definitions in the Unicode
// Standard, 3.13.

bool is_cased(char32_t letter) {
  const bool enclosed_capital = (U'🄰' <= letter && letter <= U'🅉') ||
                                (U'🅐' <= letter && letter <= U'🅩') ||
                                (U'🅰' <= letter && letter <= U'🆉');
  const utf8proc_int32_t code = code_of(letter);
  return in_categories(letter, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LT) || enclosed_capital ||
         utf8proc_tolower(code) != code || utf8proc_toupper(code) != code || letter == U'ª' ||
         letter == U'º';
}

bool is_case_ignorable(char32_t letter) {
  constexpr std::u32string_view within_words =
      U"'.:\u00B7\u0387\u055F\u05F4\u2018\u2019\u2024\u2027\uFE13\uFE52\uFE55\uFF07\uFF0E\uFF1A";
  switch (utf8proc_category(code_of(letter))) {
    case UTF8PROC_CATEGORY_MN:
    case UTF8PROC_CATEGORY_ME:
    case UTF8PROC_CATEGORY_CF:
    case UTF8PROC_CATEGORY_LM:
    case UTF8PROC_CATEGORY_SK:
      return true;
    default:
      return within_words.find(letter) != std::u32string_view::npos;
  }
}

bool ends_word(std::u32string_view text, size_t position) {
  size_t before = position;
  while (before > 0 && is_case_ignorable(text[before - 1])) --before;
  size_t after = position + 1;
  while (after < text.size() && is_case_ignorable(text[after])) ++after;
  return before > 0 && is_cased(text[before - 1]) &&
         (after == text.size() || !is_cased(text[after]));
}

}  // namespace

std::u32string lowercased(std::u32string_view text) {
  std::u32string result;
  result.reserve(text.size());
  for (size_t position = 0; position < text.size(); ++position) {
    const char32_t letter = text[position];
    if (letter == U'İ') {
      result += U"i\u0307";
    } else if (letter == U'Σ' && ends_word(text, position)) {
      result += U'ς';
    } else {
      result += static_cast<char32_t>(utf8proc_tolower(code_of(letter)));
    }
  }
  return result;
}

bool is_decomposed(std::u32string_view text) {
  std::vector<utf8proc_int32_t> codes(text.begin(), text.end());
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
  return utf8proc_normalize_utf32(codes.data(), std::ssize(codes), options) < std::ssize(codes);
}

bool is_space(char32_t letter) {
  if (letter < 0x80)
    return (U'\t' <= letter && letter <= U'\r') || (0x1C <= letter && letter <= U' ');
  return letter == 0x85 || in_categories(letter, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
}

bool is_number(char32_t letter) {
  return in_categories(letter, UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_NO);
}

bool is_punctuation(char32_t letter) {
  return in_categories(letter, UTF8PROC_CATEGORY_PC, UTF8PROC_CATEGORY_PO);
}

bool is_symbol(char32_t letter) {
  return in_categories(letter, UTF8PROC_CATEGORY_SM, UTF8PROC_CATEGORY_SO);
}

bool is_ascii_punctuation(char32_t letter) {
  return letter < 0x80 && (is_punctuation(letter) || is_symbol(letter));
}

std::vector<std::u32string_view> split_words(std::u32string_view text) {
  std::vector<std::u32string_view> words;
  size_t start = 0;
  for (size_t end = 0; end <= text.size(); ++end) {
    if (end < text.size() && !is_space(text[end])) continue;
    if (end > start) words.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return words;
}

std::u32string join_words(std::u32string_view text, std::u32string_view separator) {
  std::u32string result;
  result.reserve(text.size());
  for (const std::u32string_view word : split_words(text)) {
    if (!result.empty()) result += separator;
    result += word;
  }
  return result;
}

}  // namespace attnlab::metrics
