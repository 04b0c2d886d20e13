#include <attnlab/base/utf8.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <utility>

namespace attnlab {

int32_t take_code_point(std::string_view& text) {
  size_t length = 0;
  UChar32 code_point = 0;
  // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro.
  U8_NEXT(text, length, text.size(), code_point);
  text.remove_prefix(code_point < 0 ? 1 : length);
  return code_point < 0 ? not_utf8 : code_point;
}

size_t valid_utf8_length(std::string_view text) {
  for (std::string_view rest = text; !rest.empty();) {
    const size_t valid = text.size() - rest.size();
    if (take_code_point(rest) == not_utf8) return valid;
  }
  return text.size();
}

void append_utf8(int32_t code_point, std::string& text) {
  std::array<char, U8_MAX_LENGTH> bytes{};
  size_t length = 0;
  U8_APPEND_UNSAFE(bytes, length, code_point);
  text.append(bytes.data(), length);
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

std::string marked_encoding(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  const std::string start(bytes.substr(0, 4));
  const char* const found = ucnv_detectUnicodeSignature(
      start.data(), static_cast<int32_t>(start.size()), nullptr, &status);
  // The marks of UTF-7 and the like can be the start of ordinary text.
  const std::string name = std::string(found != nullptr ? found : "").substr(0, 6);
  return name == "UTF-8" || name == "UTF-16" || name == "UTF-32" ? name : "";
}

Decoder::Decoder(std::string name, std::string encoding)
    : where_{std::move(name), 1}, encoding_(std::move(encoding)), converter_(nullptr, ucnv_close) {
  UErrorCode status = U_ZERO_ERROR;
  converter_.reset(ucnv_open(encoding_.c_str(), &status));
  ucnv_setToUCallBack(converter_.get(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                      &status);
  if (status > U_ZERO_ERROR) {
    throw InputError({where_.file}, "unknown encoding \"" + encoding_ + "\"");
  }
}

void Decoder::add(std::string_view bytes, bool last, std::string& text) {
  std::u16string units((2 * bytes.size()) + 16, u'\0');
  char16_t* end = units.data();
  const char* next = bytes.data();
  UErrorCode status = U_ZERO_ERROR;
  ucnv_toUnicode(converter_.get(), &end, end + units.size(), &next, next + bytes.size(), nullptr,
                 static_cast<UBool>(last), &status);
  where_.line += std::count(units.data(), end, u'\n');
  if (status > U_ZERO_ERROR) {
    const bool cut = status == U_TRUNCATED_CHAR_FOUND;
    throw InputError(where_, "the " + encoding_ + " text " +
                                 (cut ? "ends in the middle of a character" : "is damaged"));
  }
  icu::UnicodeString(units.data(), static_cast<int32_t>(end - units.data())).toUTF8String(text);
}

}  // namespace attnlab
