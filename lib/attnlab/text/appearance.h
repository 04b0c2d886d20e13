#pragma once

#include <optional>
#include <span>
#include <string>

namespace attnlab::text {

/// Says what most of `lines` look like, if that is columns or markup and not sentences.
std::optional<std::string> not_sentences(std::span<const std::string> lines);

}  // namespace attnlab::text
