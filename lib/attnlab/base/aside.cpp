#include <attnlab/base/aside.h>
#include <attnlab/base/log.h>

namespace attnlab {

std::filesystem::path move_aside(const std::filesystem::path& from,
                                 const std::filesystem::path& place) {
  std::filesystem::create_directories(place.parent_path());
  std::filesystem::path name = place;
  for (int number = 2; std::filesystem::exists(name); ++number) {
    name = fmt::format("{}-{}", place.string(), number);
  }
  std::filesystem::rename(from, name);
  return name;
}

void set_aside(const std::filesystem::path& file, const std::filesystem::path& folder) {
  log::warn("{} is set aside as {}", file.string(),
            move_aside(file, folder / file.filename()).string());
}

}  // namespace attnlab
