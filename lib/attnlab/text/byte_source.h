#pragma once

#include <filesystem>
#include <memory>
#include <string>

namespace attnlab::text {

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// Appends what is at hand, which may be nothing, to `bytes`. Returns false at the end.
  virtual bool read(std::string& bytes) = 0;
};

/// The bytes of a file ("-" is the standard input), decompressed, and converted to UTF-8 if
/// they have a byte-order mark. `name` is for messages.
std::unique_ptr<ByteSource> open_text_bytes(const std::filesystem::path& path,
                                            const std::string& name);

}  // namespace attnlab::text
