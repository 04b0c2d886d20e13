#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace attnlab {

/// A place in something the user wrote: a file and line, or a flag such as `--set`.
struct Location {
  std::string file;
  int64_t line = 0;  ///< From 1; 0 if the whole file is meant.

  /// "file:line", or "file".
  std::string str() const { return line > 0 ? file + ":" + std::to_string(line) : file; }
};

/// A fault in the user's input. The command line exits with 2 for it, and with 1 for any other.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& cause) : std::runtime_error(cause) {}
  InputError(const Location& where, const std::string& cause)
      : std::runtime_error(where.file.empty() ? cause : where.str() + ": " + cause) {}
};

/// Training was asked to stop, and saved a checkpoint first.
class Interrupted : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace attnlab
