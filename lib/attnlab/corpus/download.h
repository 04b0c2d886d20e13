#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

namespace attnlab::corpus {

/// The file did not arrive, or was not the one expected.
class DownloadError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Saves an HTTP or HTTPS address as `target`, showing progress. `target` is written only if all
/// of the file arrives and has the SHA-256 `checksum`, unless that is empty. A failure that may
/// pass is tried three times.
void download(const std::string& address, const std::string& checksum,
              const std::filesystem::path& target);

}  // namespace attnlab::corpus
