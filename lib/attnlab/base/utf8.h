#pragma once

#include <attnlab/base/error.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace attnlab {

/// The number of bytes before the first that is not UTF-8.
size_t valid_utf8_length(std::string_view text);

inline constexpr int32_t not_utf8 = -1;

/// Removes and returns the first character of `text`; or removes a byte and returns `not_utf8`.
int32_t take_code_point(std::string_view& text);

void append_utf8(int32_t code_point, std::string& text);

/// A byte that is not UTF-8 becomes U+FFFD.
std::u32string decode_utf8(std::string_view text);

inline constexpr int32_t replacement_character = 0xFFFD;

/// Turns UTF-16 into UTF-8, a block at a time. Damage throws InputError, with its line.
class Utf16Decoder {
 public:
  Utf16Decoder(std::string name, bool big_endian);

  /// Appends to `text` the characters that `bytes` completes.
  void add(std::string_view bytes, std::string& text);

  /// Call it after the last block.
  void finish() const;

 private:
  void add_unit(int32_t unit, std::string& text);

  Location where_;
  size_t high_byte_;
  std::string pending_;
  int32_t lead_ = 0;  ///< The first half of a surrogate pair.
};

}  // namespace attnlab
