#pragma once

#include <bitset>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace attnlab::corpus {

/// A text that is one token wherever it stands, such as T5's `<extra_id_0>`. It is cut out of a
/// line before SentencePiece sees the rest, as by Hugging Face's `tokenizers`.
struct AddedToken {
  int32_t id = 0;
  std::string text = {};
  bool strips_left = true;    ///< A space before it is dropped, and is not a piece.
  bool strips_right = false;  ///< Likewise after it.
  bool ends_word = true;      ///< Text that follows starts a word, even with no space between.
  bool single_word = false;   ///< It is not found beside a letter, a digit or "_".
  bool normalized = false;    ///< It is looked for after the model's normaliser, not before.
};

class AddedTokens {
 public:
  /// A model's normaliser, which leaves no space at either end.
  using Normalize = std::function<std::string(std::string_view)>;

  /// A token, or the text between two. That has a leading space if it starts a word.
  struct Stretch {
    std::string text;
    const AddedToken* token = nullptr;
  };

  AddedTokens(const std::vector<AddedToken>& tokens, Normalize normalize);
  AddedTokens(const AddedTokens&) = delete;
  AddedTokens& operator=(const AddedTokens&) = delete;

  bool empty() const { return tokens_.empty(); }

  /// Null for an ordinary piece.
  const AddedToken* find(int32_t id) const;

  /// `line` has single spaces, and none at either end. Of two tokens that overlap, the earlier is
  /// taken, and then the longer.
  std::vector<Stretch> split(std::string_view line) const;

 private:
  struct Patterns {
    std::map<std::string, const AddedToken*, std::less<>> tokens;
    std::set<size_t, std::greater<>> lengths;
    std::bitset<256> first_bytes;

    /// Text, token, text, ...: an odd number of stretches, of which a text may be empty.
    std::vector<Stretch> split(std::string_view text) const;
  };

  std::string normalize_inside(std::string_view text) const;

  std::map<int32_t, AddedToken> tokens_;
  Normalize normalize_;
  Patterns as_written_;
  Patterns normalized_;
};

}  // namespace attnlab::corpus
