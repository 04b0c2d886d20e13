#pragma once

#include <cstdint>
#include <string_view>

namespace attnlab::text {

/// What a column's name says of it.
enum class Heading : uint8_t {
  unknown,
  source,    ///< "src", "sourceString"
  target,    ///< "reference", "target_text"
  given,     ///< "question", "lemma": of two columns, the source
  derived,   ///< "answer", "pronunciation": of two columns, the target
  language,  ///< "de", "en-GB", "eng_Latn", "Deutsch", "English sentences"
  id,        ///< "id", "Unnamed: 0"
  other,     ///< "text", "score"
};

Heading heading_of(std::string_view name);

/// Whether some word of it is a usual heading, as in "Text in German".
bool mentions_heading(std::string_view name);

}  // namespace attnlab::text
