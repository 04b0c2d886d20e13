#include <attnlab/base/utf8.h>
#include <utf8proc.h>

#include <array>
#include <utility>

namespace attnlab {

int32_t take_code_point(std::string_view& text) {
  int32_t code_point = static_cast<unsigned char>(text.front());
  utf8proc_ssize_t length = 1;
  if (code_point >= 0x80) {
    length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                              static_cast<utf8proc_ssize_t>(text.size()), &code_point);
  }
  text.remove_prefix(length > 0 ? length : 1);
  return length > 0 ? code_point : not_utf8;
}

size_t valid_utf8_length(std::string_view text) {
  for (std::string_view rest = text; !rest.empty();) {
    const size_t valid = text.size() - rest.size();
    if (take_code_point(rest) == not_utf8) return valid;
  }
  return text.size();
}

void append_utf8(int32_t code_point, std::string& text) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const utf8proc_ssize_t length = utf8proc_encode_char(code_point, bytes.data());
  text.append(reinterpret_cast<const char*>(bytes.data()), length);
}

std::u32string decode_utf8(std::string_view text) {
  std::u32string letters;
  letters.reserve(text.size());
  while (!text.empty()) {
    const int32_t code_point = take_code_point(text);
    letters += static_cast<char32_t>(code_point == not_utf8 ? replacement_character : code_point);
  }
  return letters;
}

Utf16Decoder::Utf16Decoder(std::string name, bool big_endian)
    : where_{std::move(name), 1}, high_byte_(big_endian ? 0 : 1) {}

void Utf16Decoder::add(std::string_view bytes, std::string& text) {
  pending_ += bytes;
  size_t used = 0;
  for (; used + 2 <= pending_.size(); used += 2) {
    const auto high = static_cast<unsigned char>(pending_[used + high_byte_]);
    const auto low = static_cast<unsigned char>(pending_[used + 1 - high_byte_]);
    add_unit((high * 256) + low, text);
  }
  pending_.erase(0, used);
}

void Utf16Decoder::finish() const {
  if (pending_.empty() && lead_ == 0) return;
  throw InputError(where_, "the UTF-16 text ends in the middle of a character");
}

void Utf16Decoder::add_unit(int32_t unit, std::string& text) {
  const bool is_lead = unit >= 0xD800 && unit < 0xDC00;
  const bool is_trail = unit >= 0xDC00 && unit < 0xE000;
  if (is_trail != (lead_ != 0)) throw InputError(where_, "the UTF-16 text is damaged");
  if (is_lead) {
    lead_ = unit;
    return;
  }
  append_utf8(is_trail ? 0x10000 + ((lead_ - 0xD800) * 0x400) + (unit - 0xDC00) : unit, text);
  lead_ = 0;
  if (unit == '\n') ++where_.line;
}

}  // namespace attnlab
