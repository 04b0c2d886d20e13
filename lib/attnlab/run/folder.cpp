#include <attnlab/base/hash.h>
#include <attnlab/run/folder.h>

namespace attnlab {

std::string hash_if_there(const std::filesystem::path& file) {
  return std::filesystem::exists(file) ? sha256_file(file) : "";
}

// The wait outlasts another process's look at the lock.
RunLock::RunLock(const RunFolder& folder) : lock_(folder.lock(), std::chrono::milliseconds(100)) {
  if (!lock_.held())
    throw RunBusy({folder.path.string()}, "another process is working in this folder");
}

}  // namespace attnlab
