#pragma once

#include <attnlab/base/file_lock.h>

#include <filesystem>
#include <string_view>

namespace attnlab::corpus {

/// A folder for something that is costly to derive from a corpus, such as its vocabulary. It is
/// locked while this lives, so of several processes one derives it and the others find it there.
///
/// Entries lie under `corpora` in the user's cache folder or, if that cannot be written, under the
/// temporary folder. Any of them may be deleted while no run uses it.
class CacheEntry {
 public:
  /// `key` spells out all that the contents depend on. `kind` starts the folder's name.
  CacheEntry(std::string_view kind, std::string_view key);

  const std::filesystem::path& folder() const { return folder_; }

 private:
  std::filesystem::path folder_;
  FileLock lock_;
};

/// Where that entry would be. It is neither made nor locked.
std::filesystem::path cache_entry_folder(std::string_view kind, std::string_view key);

}  // namespace attnlab::corpus
