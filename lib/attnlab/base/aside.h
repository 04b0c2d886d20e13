#pragma once

#include <filesystem>

namespace attnlab {

/// Moves a file or folder to `place`, or if that is taken to the first free one of `place`-2,
/// `place`-3... It makes the folders, and returns the name.
std::filesystem::path move_aside(const std::filesystem::path& from,
                                 const std::filesystem::path& place);

/// Moves a file that is in the way into `folder`, with a warning.
void set_aside(const std::filesystem::path& file, const std::filesystem::path& folder);

}  // namespace attnlab
