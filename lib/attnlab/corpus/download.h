#pragma once

#include <filesystem>
#include <map>
#include <stdexcept>
#include <string>

namespace attnlab::corpus {

/// The file did not arrive, or was not the one expected.
class DownloadError : public std::runtime_error {
 public:
  explicit DownloadError(const std::string& cause, long status = 0)
      : std::runtime_error(cause), status_(status) {}

  /// HTTP's, if the server refused.
  long status() const { return status_; }

 private:
  long status_;
};

/// What is known of a file before it arrives. An empty field is not checked.
struct Expected {
  std::string sha256 = {};
  std::string git_hash = {};
  std::string size = {};  ///< In bytes, as a header spells it.
};

/// Saves an HTTP or HTTPS address as `target`, showing progress. `target` is written only if all
/// of the file arrives, and is as expected. A failure that may pass is tried three times.
///
/// A bearer `token` goes to the address's own scheme, host and port, and follows no redirect to
/// another.
void download(const std::string& address, const Expected& expected,
              const std::filesystem::path& target, const std::string& token = "");

struct Reply {
  long status = 0;           ///< HTTP's, after any redirects; 0 if no server answered.
  std::string failure = {};  ///< Empty if the file is there.
  std::string length = {};   ///< Its size in bytes, if the server says.
  /// By names in lowercase, each from the first reply that had it.
  std::map<std::string, std::string> headers = {};

  std::string header(const std::string& name) const {
    return headers.contains(name) ? headers.at(name) : "";
  }
};

/// Asks as `download` does, but only for the headers.
Reply ask_about(const std::string& address, const std::string& token);

}  // namespace attnlab::corpus
