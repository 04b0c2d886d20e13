#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace attnlab::text {

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// Appends what is at hand, which may be nothing, to `bytes`. Returns false at the end.
  virtual bool read(std::string& bytes) = 0;
};

/// The bytes of a file or of an archive's member ("-" is the standard input), decompressed, and
/// converted to UTF-8 from what their byte-order mark says or else from `encoding`, if given.
std::unique_ptr<ByteSource> open_text_bytes(const std::filesystem::path& path,
                                            const std::string& encoding);

/// The names of the files in a zip or tar archive.
std::vector<std::string> archive_members(const std::filesystem::path& archive);

}  // namespace attnlab::text
