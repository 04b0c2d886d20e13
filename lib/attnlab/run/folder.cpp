#include <attnlab/base/log.h>
#include <attnlab/run/folder.h>

namespace attnlab {

std::filesystem::path free_name(const std::filesystem::path& path) {
  std::filesystem::path name = path;
  for (int number = 2; std::filesystem::exists(name); ++number) {
    name = fmt::format("{}-{}", path.string(), number);
  }
  return name;
}

void set_aside(const std::filesystem::path& file) {
  const std::filesystem::path aside = free_name(file.string() + ".old");
  std::filesystem::rename(file, aside);
  log::warn("{} is set aside as {}", file.string(), aside.filename().string());
}

// The wait outlasts another process's look at the lock.
RunLock::RunLock(const RunFolder& folder) : lock_(folder.lock(), std::chrono::milliseconds(100)) {
  if (!lock_.held())
    throw RunBusy({folder.path.string()}, "another process is working in this folder");
}

}  // namespace attnlab
