#pragma once

#include <attnlab/base/random.h>

#include <cstdint>
#include <string>

namespace attnlab::tasks {

struct SentencePair {
  std::string source;
  std::string target;
  int64_t words = 0;  ///< In the source.
};

/// An English sentence from data/grammar.yaml and its one German translation. It has at most
/// `max_words` words, which must be 3 or more, and falls short of that by 3 at most.
SentencePair draw_sentence(int64_t max_words, Random& random);

}  // namespace attnlab::tasks
