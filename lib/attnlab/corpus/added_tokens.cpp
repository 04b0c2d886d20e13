#include <attnlab/base/utf8.h>
#include <attnlab/corpus/added_tokens.h>
#include <attnlab/corpus/model_bytes.h>
#include <attnlab/text/unicode.h>

#include <algorithm>
#include <iterator>
#include <utility>

namespace attnlab::corpus {
namespace {

bool starts_with_word_character(std::string_view text) {
  std::string_view rest = text;
  if (!rest.empty()) take_code_point(rest);
  return text.starts_with('_') ||
         text::has_letter_or_digit(text.substr(0, text.size() - rest.size()));
}

bool touches_word(std::string_view text, size_t start, size_t end) {
  const auto continues_character = [](unsigned char byte) { return (byte & 0xC0U) == 0x80U; };
  size_t before = start > 0 ? start - 1 : 0;
  while (before > 0 && continues_character(text[before])) --before;
  return starts_with_word_character(text.substr(before, start - before)) ||
         starts_with_word_character(text.substr(end));
}

}  // namespace

AddedTokens::AddedTokens(const std::vector<AddedToken>& tokens, Normalize normalize)
    : normalize_(std::move(normalize)) {
  for (const AddedToken& token : tokens) tokens_.try_emplace(token.id, token);
  for (const auto& [id, token] : tokens_) {
    // The normaliser makes a space of "▁", so a token that starts with one only starts words.
    const std::string pattern =
        token.normalized ? normalize_inside(with_spaces(token.text)) : token.text;
    if (text::tidy_spaces(pattern).empty()) continue;
    Patterns& patterns = token.normalized ? normalized_ : as_written_;
    patterns.tokens.try_emplace(pattern, &token);
    patterns.lengths.insert(pattern.size());
    patterns.first_bytes.set(static_cast<unsigned char>(pattern.front()));
  }
}

const AddedToken* AddedTokens::find(int32_t id) const {
  const auto found = tokens_.find(id);
  return found == tokens_.end() ? nullptr : &found->second;
}

std::string AddedTokens::normalize_inside(std::string_view text) const {
  if (text == " ") return " ";
  return (text.starts_with(' ') ? " " : "") + normalize_(text) + (text.ends_with(' ') ? " " : "");
}

std::vector<AddedTokens::Stretch> AddedTokens::Patterns::split(std::string_view text) const {
  std::vector<Stretch> stretches;
  size_t done = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!first_bytes[static_cast<unsigned char>(text[at])]) continue;
    for (const size_t length : lengths) {
      const auto found = tokens.find(text.substr(at, length));
      if (found == tokens.end()) continue;
      const size_t end = at + found->first.size();
      if (!found->second->single_word || !touches_word(text, at, end)) {
        stretches.push_back({std::string(text.substr(done, at - done))});
        stretches.push_back({"", found->second});
        done = end;
      }
      at = end - 1;
      break;
    }
  }
  stretches.push_back({std::string(text.substr(done))});
  return stretches;
}

std::vector<AddedTokens::Stretch> AddedTokens::split(std::string_view line) const {
  std::vector<Stretch> stretches;
  for (Stretch& outer : as_written_.split(line)) {
    std::vector<Stretch> inner;
    if (!normalized_.tokens.empty()) inner = normalized_.split(normalize_inside(outer.text));
    if (inner.size() < 2) inner = {std::move(outer)};
    std::ranges::move(inner, std::back_inserter(stretches));
  }
  for (size_t at = 0; at < stretches.size(); at += 2) {
    std::string& text = stretches[at].text;
    const AddedToken* const before = at > 0 ? stretches[at - 1].token : nullptr;
    const AddedToken* const after = at + 1 < stretches.size() ? stretches[at + 1].token : nullptr;
    if (after != nullptr && after->strips_left && text.ends_with(' ')) text.pop_back();
    if (before != nullptr && before->strips_right && text.starts_with(' ')) text.erase(0, 1);
    const bool starts_word = before == nullptr || before->ends_word;
    if (starts_word && !text.empty() && !text.starts_with(' ')) text.insert(0, " ");
  }
  return stretches;
}

}  // namespace attnlab::corpus
