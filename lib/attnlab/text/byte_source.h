#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace attnlab::text {

/// How every Parquet file starts.
inline constexpr std::string_view parquet_mark = "PAR1\x15";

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

/// A zip or tar archive, which gives the bytes of one member after another.
class ArchiveBytes : public ByteSource {
 public:
  /// Moves to the next file, other than those that macOS adds, and returns its name.
  virtual std::optional<std::string> next_member() = 0;

  /// Reads on to a compressed archive's checksum, which comes after its last member.
  virtual void finish() = 0;
};

std::unique_ptr<ArchiveBytes> open_archive(const std::filesystem::path& file);

}  // namespace attnlab::text
