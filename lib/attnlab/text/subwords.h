#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace attnlab::text {

/// How other tools mark the pieces that they cut "doghouse" into.
enum class Subwords : uint8_t {
  none,
  bpe,            ///< "dog@@ house"
  sentencepiece,  ///< "▁dog house"
  wordpiece,      ///< "dog ##house"
  joiner,         ///< "dog￭ house" or "dog ￭house"
  suffix,         ///< "dog house</w>"
  bytes,          ///< "Ġdog house", with a letter for each byte
};

/// The names that users write, in the order of the enum.
const std::vector<std::string>& subword_names();
const std::string& subword_name(Subwords style);

/// Throws InputError, listing the choices, for an unknown name.
Subwords parse_subwords(std::string_view name);

/// The style whose marks are in a tenth of the lines or more, if there is one. A single line
/// decides only among three or fewer.
Subwords find_subwords(std::span<const std::string> lines);

/// Whole words. A line without the style's marks stays as it is.
std::string join_subwords(std::string line, Subwords style);

}  // namespace attnlab::text
