#include <attnlab/base/utf8.h>
#include <attnlab/text/unicode.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>

namespace attnlab::text {
namespace {

bool separates_words(int32_t code_point) {
  if (code_point < 0x80) return code_point <= ' ' || code_point == 0x7F;
  const utf8proc_category_t category = utf8proc_category(code_point);
  return category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_ZL ||
         category == UTF8PROC_CATEGORY_ZP || category == UTF8PROC_CATEGORY_CC;
}

}  // namespace

bool is_blank(std::string_view line) {
  while (!line.empty()) {
    const int32_t code_point = take_code_point(line);
    if (code_point == not_utf8) return false;
    const utf8proc_property_t* property = utf8proc_get_property(code_point);
    const bool invisible = property->ignorable != 0 || property->category == UTF8PROC_CATEGORY_CF;
    if (!invisible && !separates_words(code_point)) return false;
  }
  return true;
}

bool has_letter_or_digit(std::string_view line) {
  while (!line.empty()) {
    const char kind = *utf8proc_category_string(take_code_point(line));
    if (kind == 'L' || kind == 'N') return true;
  }
  return false;
}

bool has_odd_space(std::string_view line) {
  while (!line.empty()) {
    const int32_t code_point = take_code_point(line);
    if (code_point != ' ' && separates_words(code_point)) return true;
  }
  return false;
}

std::string tidy_spaces(std::string_view line) {
  std::string result;
  result.reserve(line.size());
  bool space_pending = false;
  while (!line.empty()) {
    int32_t code_point = take_code_point(line);
    if (code_point == not_utf8) code_point = replacement_character;
    if (separates_words(code_point)) {
      space_pending = !result.empty();
      continue;
    }
    if (space_pending) result += ' ';
    space_pending = false;
    if (code_point < 0x80) {
      result += static_cast<char>(code_point);
    } else {
      append_utf8(code_point, result);
    }
  }
  return result;
}

std::string normalize(std::string_view line) {
  std::string tidy = tidy_spaces(line);
  // Nothing below U+0300, whose first byte is 0xCC, is changed by composing.
  const auto is_composed = [](unsigned char byte) { return byte < 0xCC; };
  if (std::ranges::all_of(tidy, is_composed)) return tidy;
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> composed(
      utf8proc_NFC(reinterpret_cast<const utf8proc_uint8_t*>(tidy.c_str())), std::free);
  if (!composed) throw std::bad_alloc();
  return reinterpret_cast<const char*>(composed.get());
}

}  // namespace attnlab::text
