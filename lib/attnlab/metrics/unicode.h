#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

// sacreBLEU is written in Python, so whitespace and case here follow Python's `str`.
namespace attnlab::metrics {

/// As `str.lower()`: "İ" becomes two characters, and a sigma that ends a word becomes "ς".
std::u32string lowercased(std::u32string_view text);

/// As `str.isspace()`, which includes no-break spaces and U+001C to U+001F but not U+200B.
bool is_space(char32_t letter);

// The general categories N, P and S.
bool is_number(char32_t letter);
bool is_punctuation(char32_t letter);
bool is_symbol(char32_t letter);

/// One of the 32 printable ASCII characters that are neither letters, digits nor the space.
bool is_ascii_punctuation(char32_t letter);

/// As `str.split()`. The words point into `text`.
std::vector<std::u32string_view> split_words(std::u32string_view text);

/// The words of `text` with `separator` between them.
std::u32string join_words(std::u32string_view text, std::u32string_view separator);

/// Gives each distinct word a number, so that words compare as quickly as letters.
class WordCodes {
 public:
  /// A code for each word. Single spaces separate the words of `line`, which must outlive this.
  std::u32string of(std::u32string_view line);

 private:
  std::map<std::u32string_view, char32_t> codes_;
};

}  // namespace attnlab::metrics
