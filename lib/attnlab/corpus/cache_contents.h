#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace attnlab::corpus {

/// A folder of the cache: something derived from a corpus, or a downloaded corpus.
struct CachedItem {
  std::filesystem::path folder;
  std::string kind;  ///< A CacheEntry's kind, or "download".
  uintmax_t bytes = 0;
  double idle_days = 0;  ///< Since a derived item was last used, or a download was made.
};

inline constexpr const char* download_kind = "download";

/// The cache folder may hold other things, such as the toolchain. Those are never listed.
std::vector<CachedItem> cached_items();

/// Deletes the item, unless another process is making or reading it. Returns whether it did.
bool remove_cached(const CachedItem& item);

}  // namespace attnlab::corpus
