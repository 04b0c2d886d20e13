#pragma once

#include <attnlab/text/byte_source.h>
#include <attnlab/text/paths.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

// An archive can only be read from its start. The two sides of one corpus are streamed from it, and
// take no room. When a third member is opened, the archive is unpacked into a temporary file, which
// serves the rest of the process.
namespace attnlab::text {

/// The names of the files in a zip or tar archive.
std::vector<std::string> archive_members(const std::filesystem::path& archive);

/// A member's bytes, as they were packed.
std::unique_ptr<ByteSource> open_member(const Member& member);

}  // namespace attnlab::text
