#pragma once

#include <fmt/format.h>

#include <span>
#include <string>
#include <string_view>

namespace attnlab {

/// "1 line", "2 lines".
template <typename Count>
std::string counted(Count count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// "a", "a and b", "a, b and c".
inline std::string listed(std::span<const std::string> words) {
  std::string text;
  for (size_t index = 0; index < words.size(); ++index) {
    text += (index == 0 ? "" : index + 1 == words.size() ? " and " : ", ") + words[index];
  }
  return text;
}

}  // namespace attnlab
