#pragma once

#include <attnlab/corpus/added_tokens.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// A SentencePiece model is a protocol buffer, and two of those in a row read as one. So a model is
// made or changed by appending these bytes, and no piece that it has can lose its id.
namespace attnlab::corpus {

enum class PieceType : uint8_t {
  normal = 1,
  unknown,
  control,
  user_defined,  ///< Always one piece, which the normaliser leaves alone.
  unused,        ///< SentencePiece never cuts it from a text.
  byte,
};

/// Gives a piece the next id.
std::string piece_bytes(std::string_view text, PieceType type, float score = 0);

/// Makes one of the pieces an added token. SentencePiece itself skips this.
std::string added_token_bytes(const AddedToken& token);

struct UnigramOptions {
  std::string end_piece;
  std::string normalizer;  ///< A precompiled map of characters, or empty.
  bool byte_fallback = false;
};

/// All of a unigram model but its pieces.
std::string unigram_bytes(const UnigramOptions& options);

/// Has a model read a text as the rest of a word.
std::string within_word_bytes();

/// What SentencePiece's processor does not tell about a model.
struct ModelTraits {
  bool whole_words = false;
  std::vector<AddedToken> added_tokens;
};

ModelTraits read_traits(std::string_view model);

/// "▁dog" for " dog", and back.
std::string with_word_marks(std::string_view text);
std::string with_spaces(std::string_view piece);

}  // namespace attnlab::corpus
