#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace attnlab::text {

/// Whether a line has nothing to translate: only spaces, controls and invisible characters.
bool is_blank(std::string_view line);

bool has_letter_or_digit(std::string_view line);

/// Whether it has white space or a control character other than the plain space.
bool has_odd_space(std::string_view line);

/// What ASCII white space separates, as word links count them. They point into `line`.
std::vector<std::string_view> words_of(std::string_view line);

/// In Unicode's normal form C.
std::string composed(std::string_view line);

/// In normal form D: an accent follows its letter, and a Hangul syllable is spelled out.
std::string decomposed(std::string_view line);

/// A line as a vocabulary sees it: composed (NFC), with each run of white space or control
/// characters as one space, and none at either end. No-break spaces count as white space. Bytes
/// that are not UTF-8 become U+FFFD.
std::string normalize(std::string_view line);

/// As `normalize`, but characters stay as they are, composed or not.
std::string tidy_spaces(std::string_view line);

}  // namespace attnlab::text
