#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace attnlab {

/// "1 line", "2 lines".
template <typename Count>
std::string counted(Count count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace attnlab
