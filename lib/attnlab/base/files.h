#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace attnlab {

/// The bytes of a file, pipe or device. Throws InputError, with the system's reason.
std::string read_file(const std::filesystem::path& path);

/// The lines of a file that attnlab saved, without their ends. A user's text needs
/// `text::read_lines`.
std::vector<std::string> read_saved_lines(const std::filesystem::path& path);

/// As `read_file`, a block at a time.
void read_blocks(const std::filesystem::path& path,
                 const std::function<void(std::string_view)>& take);

/// A file that is either saved whole or left as it was.
///
/// A regular file is written beside its place, synced and renamed by `commit`; missing folders are
/// made. A link is followed, and a device or pipe is written directly. A path that cannot be opened
/// throws InputError; a failed write, as on a full disk, throws std::system_error.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);

  /// Writes to standard output.
  OutputFile();

  /// Without `commit`, discards what was written to a regular file.
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view bytes);

  /// Hands what was written so far to whoever reads the pipe or terminal.
  void flush();

  void commit();

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;  ///< Empty if the target is written directly.
  std::FILE* stream_ = nullptr;
};

/// Saves `bytes` through an OutputFile.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Removes what killed processes were in the middle of saving. Nobody may be saving into `folder`.
void remove_unfinished_saves(const std::filesystem::path& folder);

/// Writes a result to standard output, and throws if it does not arrive.
void write_stdout(std::string_view bytes);

/// `$XDG_CACHE_HOME/attnlab`, or `~/.cache/attnlab`. It may not exist yet.
std::filesystem::path cache_folder();

}  // namespace attnlab
