#include <attnlab/base/error.h>
#include <attnlab/text/byte_source.h>
#include <attnlab/text/paths.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <span>

namespace attnlab::text {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

bool has_wildcard(const std::string& name) { return name.find_first_of("*?[") != name.npos; }

std::string listed(std::span<const std::string> names) {
  constexpr size_t most = 12;
  return fmt::format("{}{}", fmt::join(names.first(std::min(names.size(), most)), ", "),
                     names.size() > most ? ", ..." : "");
}

/// Leaves the wildcards that lie inside archives.
Paths on_disk(const fs::path& pattern) {
  std::error_code error;
  Paths found{fs::path()};
  for (const fs::path& part : pattern) {
    Paths longer;
    for (const fs::path& start : found) {
      const fs::path folder = start.empty() ? "." : start;
      if (!has_wildcard(part) || fs::exists(start / part, error) ||
          !split_member(start / part).name.empty()) {
        longer.push_back(start / part);
        continue;
      }
      for (const auto& entry : fs::directory_iterator(folder, error)) {
        const fs::path name = entry.path().filename();
        if (fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) == 0) longer.push_back(start / name);
      }
    }
    found = std::move(longer);
  }
  return found;
}

Paths in_archive(const fs::path& path) {
  const auto [file, pattern] = split_member(path);
  const std::string suffix = format_suffix(file);
  const bool whole = pattern.empty() && (suffix == ".zip" || suffix == ".tar" || suffix == ".tgz");
  if (!whole && !has_wildcard(pattern)) return {path};
  const std::vector<std::string> names = archive_members(file);
  if (std::ranges::count(names, pattern) > 0) return {path};
  Paths found;
  for (const std::string& name : names) {
    if (whole || fnmatch(pattern.c_str(), name.c_str(), 0) == 0) found.push_back(file / name);
  }
  if (found.empty() || (whole && found.size() > 1)) {
    throw InputError({path.string()}, fmt::format("{}; the archive holds: {}",
                                                  whole ? "name a member, as in ARCHIVE/MEMBER"
                                                        : "no member matches",
                                                  listed(names)));
  }
  return found;
}

}  // namespace

Member split_member(const fs::path& path) {
  std::error_code error;
  fs::path file = path;
  while (file.has_relative_path() && !fs::exists(file, error)) file = file.parent_path();
  if (file == path || !fs::is_regular_file(file, error)) return {path, ""};
  return {file, path.lexically_relative(file)};
}

Paths expand(const fs::path& pattern) {
  Paths found;
  for (const fs::path& path : on_disk(pattern)) {
    std::ranges::move(in_archive(path), std::back_inserter(found));
  }
  if (found.empty()) throw InputError({pattern.string()}, "no file matches");
  std::ranges::sort(found);
  return found;
}

Paths files_on_disk(const fs::path& pattern) {
  Paths found = on_disk(pattern);
  for (fs::path& path : found) path = split_member(path).file;
  std::ranges::sort(found);
  return found;
}

fs::path expand_to_one(const fs::path& pattern) {
  const Paths found = expand(pattern);
  if (found.size() == 1) return found.front();
  const std::vector<std::string> names(found.begin(), found.end());
  throw InputError({pattern.string()}, fmt::format("one file is needed, but {} match: {}",
                                                   found.size(), listed(names)));
}

bool reads_once(const fs::path& path) {
  std::error_code missing;
  return path == "-" || fs::is_other(path, missing);
}

std::string format_suffix(fs::path path) {
  std::string suffix;
  for (const unsigned char letter : path.extension().string()) {
    suffix += static_cast<char>(std::tolower(letter));
  }
  const bool compressed =
      suffix == ".gz" || suffix == ".xz" || suffix == ".bz2" || suffix == ".zst";
  return compressed ? format_suffix(path.replace_extension()) : suffix;
}

}  // namespace attnlab::text
