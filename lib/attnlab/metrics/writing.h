#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace attnlab::metrics {

/// How a text marks its words.
enum class Writing : uint8_t {
  spaced,       ///< By spaces, with too few final stops to tell the next two apart.
  untokenised,  ///< "A dog runs."
  tokenised,    ///< "A dog runs ."
  chinese,      ///< "我喜欢狗。"
  unspaced,     ///< "私は犬が好きです。", or Thai, Khmer, Lao, Burmese, Tibetan and their like.
  segmented,    ///< "我 喜欢 狗 。": one of those scripts, which a tool has cut into words.
};

/// By the lines that are not blank. Over a third of them without spaces make the whole so.
Writing find_writing(std::span<const std::string> lines);

inline bool lacks_spaces(Writing writing) {
  return writing == Writing::chinese || writing == Writing::unspaced;
}

}  // namespace attnlab::metrics
