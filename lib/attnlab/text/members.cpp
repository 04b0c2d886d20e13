#include <attnlab/base/error.h>
#include <attnlab/text/members.h>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <system_error>
#include <tuple>

namespace attnlab::text {
namespace {

struct Extent {
  off_t start = 0;
  off_t end = 0;
};

/// A file without a name, which goes when the process does.
class Spool {
 public:
  Spool() {
    std::string name = std::filesystem::temp_directory_path() / "attnlab-XXXXXX";
    descriptor_ = ::mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ < 0) fail();
    ::unlink(name.c_str());
  }

  Extent add(ByteSource& source) {
    const off_t start = size_;
    for (std::string bytes; source.read(bytes);) {
      while (!bytes.empty()) {
        const ssize_t count = ::pwrite(descriptor_, bytes.data(), bytes.size(), size_);
        if (count < 0) fail();
        size_ += count;
        bytes.erase(0, count);
      }
    }
    return {start, size_};
  }

  /// Appends a block from the start of `left`, which shrinks by as much.
  void take(Extent& left, std::string& bytes) const {
    std::string block(std::min<off_t>(left.end - left.start, 1 << 16), '\0');
    const ssize_t count = ::pread(descriptor_, block.data(), block.size(), left.start);
    if (count <= 0) fail();
    bytes.append(block, 0, count);
    left.start += count;
  }

 private:
  [[noreturn]] static void fail() {
    throw std::system_error(errno, std::generic_category(),
                            "cannot unpack an archive into the temporary folder (TMPDIR)");
  }

  int descriptor_ = -1;
  off_t size_ = 0;
};

Spool& spool() {
  static Spool one;
  return one;
}

class SpooledBytes : public ByteSource {
 public:
  explicit SpooledBytes(Extent extent) : left_(extent) {}

  bool read(std::string& bytes) override {
    if (left_.start == left_.end) return false;
    spool().take(left_, bytes);
    return true;
  }

 private:
  Extent left_;
};

/// A member that is read straight from its archive.
class StreamedBytes : public ByteSource {
 public:
  explicit StreamedBytes(std::unique_ptr<ArchiveBytes> archive) : archive_(std::move(archive)) {}

  bool read(std::string& bytes) override {
    if (archive_->read(bytes)) return true;
    archive_->finish();
    return false;
  }

 private:
  std::unique_ptr<ArchiveBytes> archive_;
};

/// What this process has learned of an archive.
struct KnownArchive {
  std::optional<std::vector<std::string>> names;
  std::set<std::string> opened;
  std::map<std::string, Extent> unpacked;
};

std::mutex archives_mutex;

KnownArchive& known_archive(const std::filesystem::path& file) {
  using Version = std::tuple<std::filesystem::path, uintmax_t, std::filesystem::file_time_type>;
  static std::map<Version, KnownArchive> known;
  std::error_code unreadable;  // Opening the file gives the reason.
  return known[{absolute(file), file_size(file, unreadable), last_write_time(file, unreadable)}];
}

std::map<std::string, Extent> unpack(const std::filesystem::path& file) {
  std::map<std::string, Extent> extents;
  const std::unique_ptr<ArchiveBytes> archive = open_archive(file);
  while (const auto name = archive->next_member()) extents.emplace(*name, spool().add(*archive));
  archive->finish();
  return extents;
}

std::unique_ptr<ByteSource> find_member(const Member& member) {
  const std::scoped_lock lock(archives_mutex);
  KnownArchive& known = known_archive(member.file);
  known.opened.insert(member.name);
  if (known.opened.size() > 2) {
    if (known.unpacked.empty()) known.unpacked = unpack(member.file);
    const auto found = known.unpacked.find(member.name);
    return found == known.unpacked.end() ? nullptr : std::make_unique<SpooledBytes>(found->second);
  }
  std::unique_ptr<ArchiveBytes> archive = open_archive(member.file);
  while (const auto name = archive->next_member()) {
    if (name == member.name) return std::make_unique<StreamedBytes>(std::move(archive));
  }
  return nullptr;
}

}  // namespace

std::vector<std::string> archive_members(const std::filesystem::path& archive) {
  const std::scoped_lock lock(archives_mutex);
  KnownArchive& known = known_archive(archive);
  if (known.names) return *known.names;
  const std::unique_ptr<ArchiveBytes> members = open_archive(archive);
  std::vector<std::string> names;
  while (const auto name = members->next_member()) names.push_back(*name);
  return known.names.emplace(std::move(names));
}

std::unique_ptr<ByteSource> open_member(const Member& member) {
  if (auto bytes = find_member(member)) return bytes;
  std::vector<std::string> others = archive_members(member.file);
  others.resize(std::min<size_t>(others.size(), 12));
  throw InputError({member.file}, fmt::format("no member is named \"{}\"; the archive holds: {}",
                                              member.name, fmt::join(others, ", ")));
}

}  // namespace attnlab::text
