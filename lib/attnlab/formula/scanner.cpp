#include <attnlab/formula/scanner.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

namespace attnlab::formula {
namespace {

constexpr std::array<std::string_view, 17> known_signs{
    "<=", ">=", "==", "!=", "<", ">", "+", "-", "*", "/", "%", "^", "(", ")", "[", "]", ","};

/// What other languages and papers write, and what to write here.
constexpr std::array<std::pair<std::string_view, std::string_view>, 17> foreign_signs{
    {{"**", "^"},
     {"//", "floor(a / b)"},
     {"&", "and"},
     {"||", "or"},
     {"|", "or, or abs(x)"},
     {"!", "not"},
     {"~", "not"},
     {"=", "=="},
     {"?", "where(condition, a, b)"},
     {"{", "("},
     {"−", "-"},
     {"–", "-"},
     {"×", "*"},
     {"·", "*"},
     {"≤", "<="},
     {"≥", ">="},
     {"≠", "!="}}};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_in_name(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// Letters that follow digits are taken along, so that `2z` is one bad number.
size_t word_length(std::string_view rest, bool number) {
  size_t length = 0;
  for (; length < rest.size(); ++length) {
    const char c = rest[length];
    const bool after_e = length > 0 && (rest[length - 1] == 'e' || rest[length - 1] == 'E');
    const bool in_number = number && (c == '.' || (after_e && (c == '-' || c == '+')));
    if (!is_in_name(c) && !in_number) break;
  }
  return length;
}

Token sign_at(std::string_view rest, size_t at) {
  const auto starts = [&](std::string_view sign) { return rest.starts_with(sign); };
  const auto* own = std::ranges::find_if(known_signs, starts);
  for (const auto& [sign, instead] : foreign_signs) {
    if (starts(sign) && (own == known_signs.end() || own->size() < sign.size())) {
      throw Mistake(at, fmt::format(R"("{}" means nothing here; write {})", sign, instead));
    }
  }
  if (own != known_signs.end()) return {Token::Kind::sign, rest.substr(0, own->size()), at};
  throw Mistake(at, "this character means nothing here; names are in ASCII letters");
}

}  // namespace

std::vector<Token> scan(std::string_view text) {
  if (text.size() > longest_formula) {
    throw Mistake(longest_formula,
                  fmt::format("a formula may have {} characters at most", longest_formula));
  }
  std::vector<Token> tokens;
  for (size_t at = 0; (at = text.find_first_not_of(" \t\r\n", at)) != std::string_view::npos;) {
    const std::string_view rest = text.substr(at);
    const bool number = is_digit(rest[0]) || rest[0] == '.';
    const std::string_view word = rest.substr(0, word_length(rest, number));
    tokens.push_back(word.empty()
                         ? sign_at(rest, at)
                         : Token{number ? Token::Kind::number : Token::Kind::name, word, at});
    at += tokens.back().text.size();
  }
  tokens.push_back({.at = text.size()});
  return tokens;
}

bool is_name(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_in_name);
}

}  // namespace attnlab::formula
