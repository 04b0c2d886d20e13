#pragma once

#include <cstdint>
#include <string_view>

namespace attnlab::text {

/// What a column's name says of it.
enum class Heading : uint8_t {
  unknown,
  source,    ///< "src", "sourceString"
  target,    ///< "reference", "target_text"
  language,  ///< "de", "en-GB", "eng_Latn", "Deutsch", "English sentences"
  id,        ///< "id", "Unnamed: 0"
  other,     ///< "text", "label"
};

Heading heading_of(std::string_view name);

}  // namespace attnlab::text
