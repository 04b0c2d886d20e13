#include <attnlab/base/file_lock.h>
#include <attnlab/base/files.h>
#include <attnlab/corpus/cache.h>
#include <attnlab/corpus/cache_contents.h>

#include <algorithm>
#include <chrono>

namespace attnlab::corpus {
namespace {

namespace fs = std::filesystem;

CachedItem measure_item(const fs::path& folder, std::string kind) {
  CachedItem item{folder, std::move(kind)};
  std::error_code gone;
  fs::file_time_type used = fs::last_write_time(folder, gone);
  for (const auto& entry : fs::recursive_directory_iterator(folder, gone)) {
    const uintmax_t bytes = entry.file_size(gone);
    if (gone) continue;
    item.bytes += bytes;
    used = std::max(used, entry.last_write_time(gone));
  }
  using Days = std::chrono::duration<double, std::chrono::days::period>;
  item.idle_days = std::max(Days(fs::file_time_type::clock::now() - used).count(), 0.0);
  return item;
}

}  // namespace

std::vector<CachedItem> cached_items() {
  std::vector<CachedItem> items;
  std::error_code absent;
  for (const auto& entry :
       fs::directory_iterator(cache_entry_folder("any", "").parent_path(), absent)) {
    const std::string name = entry.path().filename().string();
    if (!entry.is_directory() || entry.is_symlink()) continue;
    items.push_back(measure_item(entry.path(), name.substr(0, name.rfind('-'))));
  }
  for (const auto& entry : fs::directory_iterator(cache_folder() / "data", absent)) {
    if (!entry.is_directory() || entry.is_symlink()) continue;
    items.push_back(measure_item(entry.path(), download_kind));
  }
  return items;
}

bool remove_cached(const CachedItem& item) {
  const FileLock lock(item.folder / ".lock", std::chrono::milliseconds(0));
  if (lock.held()) fs::remove_all(item.folder);
  return lock.held();
}

}  // namespace attnlab::corpus
