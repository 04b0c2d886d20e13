#include <attnlab/base/error.h>
#include <attnlab/base/files.h>
#include <attnlab/base/hash.h>
#include <attnlab/base/version.h>
#include <attnlab/corpus/cache.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

namespace attnlab::corpus {
namespace {

namespace fs = std::filesystem;

/// Others can write to the temporary folder, so only a folder of this user's alone will do.
fs::path temporary_cache() {
  fs::path folder = fs::temp_directory_path() / fmt::format("attnlab-corpora-{}", getuid());
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status{};
  if (lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == getuid()) {
    return folder;
  }
  throw InputError("no cache folder can be written: set XDG_CACHE_HOME to one that can");
}

fs::path corpora_folder() {
  fs::path folder;
  try {
    folder = cache_folder() / "corpora";
  } catch (const InputError&) {
    return temporary_cache();
  }
  std::error_code error;
  fs::create_directories(folder, error);
  return !error && access(folder.c_str(), W_OK) == 0 ? folder : temporary_cache();
}

}  // namespace

CacheEntry::CacheEntry(std::string_view kind, std::string_view key)
    : folder_(cache_entry_folder(kind, key)), lock_(folder_ / ".lock") {
  remove_unfinished_saves(folder_);
  std::error_code not_the_owner;  // Pruning goes by the time of the last use.
  fs::last_write_time(folder_, fs::file_time_type::clock::now(), not_the_owner);
}

fs::path cache_entry_folder(std::string_view kind, std::string_view key) {
  return corpora_folder() /
         fmt::format("{}-{:.32}", kind, sha256(fmt::format("{} {}", version(), key)));
}

}  // namespace attnlab::corpus
