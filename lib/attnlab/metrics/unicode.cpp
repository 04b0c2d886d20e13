#include <attnlab/base/utf8.h>
#include <attnlab/metrics/unicode.h>
#include <unicode/locid.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

namespace attnlab::metrics {
namespace {

bool in_categories(char32_t letter, uint32_t mask) {
  return (U_GET_GC_MASK(static_cast<UChar32>(letter)) & mask) != 0;
}

}  // namespace

std::u32string lowercased(std::u32string_view text) {
  icu::UnicodeString units;
  for (const char32_t letter : text) units.append(static_cast<UChar32>(letter));
  std::string lowered;
  return decode_utf8(units.toLower(icu::Locale::getRoot()).toUTF8String(lowered));
}

bool is_space(char32_t letter) {
  if (letter >= 0x80) return letter == 0x85 || in_categories(letter, U_GC_Z_MASK);
  return (U'\t' <= letter && letter <= U'\r') || (0x1C <= letter && letter <= U' ');
}

bool is_number(char32_t letter) { return in_categories(letter, U_GC_N_MASK); }
bool is_punctuation(char32_t letter) { return in_categories(letter, U_GC_P_MASK); }
bool is_symbol(char32_t letter) { return in_categories(letter, U_GC_S_MASK); }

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

std::u32string WordCodes::of(std::u32string_view line) {
  std::u32string result;
  for (size_t start = 0; start < line.size();) {
    const std::u32string_view word = line.substr(start, line.find(U' ', start) - start);
    result += codes_.try_emplace(word, static_cast<char32_t>(codes_.size())).first->second;
    start += word.size() + 1;
  }
  return result;
}

}  // namespace attnlab::metrics
