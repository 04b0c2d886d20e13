#pragma once

#include <attnlab/base/error.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct UConverter;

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

/// "UTF-8", "UTF-16" or "UTF-32" if `bytes` start with that byte-order mark; otherwise empty.
std::string marked_encoding(std::string_view bytes);

/// Turns text into UTF-8, a block at a time. Damage throws InputError, with its line.
class Decoder {
 public:
  /// `name` is for messages.
  Decoder(std::string name, std::string encoding);

  /// Appends to `text` the characters that `bytes` completes.
  void add(std::string_view bytes, bool last, std::string& text);

 private:
  Location where_;
  std::string encoding_;
  std::unique_ptr<UConverter, void (*)(UConverter*)> converter_;
};

}  // namespace attnlab
