#pragma once

#include <attnlab/corpus/manifest.h>

#include <filesystem>
#include <string>

namespace attnlab::corpus {

/// Where `file` of the corpus is on this machine, with its checksum verified. It is looked up in
/// each folder of $ATTNLAB_DATA, where it may also have been gzipped, and then in the cache folder.
/// If it is missing it is downloaded there, from $ATTNLAB_MIRROR or the manifest's addresses.
std::filesystem::path obtain_file(const Manifest& manifest, const std::string& file);

/// Whether `obtain_part` would find every file without a download. A corpus that the user brings
/// is too large to count.
bool is_obtained(const PartFiles& part);

/// `part`, with the paths that a named corpus's files have on this machine.
PartFiles obtain_part(const PartFiles& part);

}  // namespace attnlab::corpus
