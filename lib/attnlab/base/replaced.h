#pragma once

#include <string>
#include <string_view>

namespace attnlab {

/// `text` with `to` in place of each `from`, which must not be empty.
inline std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = 0; (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

}  // namespace attnlab
