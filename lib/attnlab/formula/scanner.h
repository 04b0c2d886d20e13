#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace attnlab::formula {

inline constexpr size_t longest_formula = 2000;

/// What is wrong with a formula, and where.
class Mistake : public std::runtime_error {
 public:
  Mistake(size_t at, const std::string& cause) : std::runtime_error(cause), column(at + 1) {}

  size_t column;           ///< From 1, in the formula's own text.
  std::string definition;  ///< If the text is a definition's, its name.
};

struct Token {
  enum class Kind : uint8_t { number, name, sign, end };
  Kind kind = Kind::end;
  std::string_view text = {};
  size_t at = 0;
};

/// The last token is of Kind::end. Throws Mistake.
std::vector<Token> scan(std::string_view text);

/// Whether `text` is one name: ASCII letters, digits and underscores, with no digit first.
bool is_name(std::string_view text);

}  // namespace attnlab::formula
