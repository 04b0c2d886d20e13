#pragma once

#include <optional>
#include <span>
#include <string>

namespace attnlab::text {

/// Says what the first `lines` of a file look like, if that is a table or markup and not sentences.
std::optional<std::string> not_sentences(std::span<const std::string> lines);

}  // namespace attnlab::text
