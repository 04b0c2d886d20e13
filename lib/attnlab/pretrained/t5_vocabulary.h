#pragma once

#include <attnlab/pretrained/model_files.h>

#include <cstdint>
#include <string>

namespace attnlab {

/// What a T5's config.json says about its vocabulary.
struct T5Tokens {
  int64_t rows = 0;  ///< Of the embedding.
  int64_t end = 0;
};

/// A SentencePiece model with a piece for each row, from tokenizer.json or else spiece.model, with
/// the added tokens. Throws InputError for a tokenizer that such a model cannot equal.
std::string read_t5_vocabulary(const ModelFiles& files, T5Tokens tokens);

}  // namespace attnlab
