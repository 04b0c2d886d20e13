#pragma once

#include <filesystem>

namespace attnlab {

/// `path`, or if that is taken the first free one of `path`-2, `path`-3...
std::filesystem::path free_name(const std::filesystem::path& path);

/// Moves a file or folder to a free name like `place`, whose folders it makes. Returns that name.
std::filesystem::path move_aside(const std::filesystem::path& from,
                                 const std::filesystem::path& place);

/// Moves a file that is in the way into `folder`, with a warning.
void set_aside(const std::filesystem::path& file, const std::filesystem::path& folder);

}  // namespace attnlab
