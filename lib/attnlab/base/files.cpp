#include <attnlab/base/error.h>
#include <attnlab/base/files.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <memory>
#include <random>
#include <sstream>
#include <system_error>
#include <utility>
#include <vector>

namespace attnlab {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view unfinished_prefix = ".attnlab-";

std::string system_reason() { return std::generic_category().message(errno); }

/// Where a chain of links ends, whether or not a file is there yet.
fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;
  std::error_code error;
  for (int links = 0; fs::is_symlink(path, error); ++links) {
    if (links == most_links) throw InputError({path.string()}, "cannot write: a cycle of links");
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

/// Whether `path` is another name, such as /dev/stdout, for the file that stdout goes to.
bool is_standard_output(const fs::path& path) {
  struct stat named{};
  struct stat output{};
  return stat(path.c_str(), &named) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
         named.st_dev == output.st_dev && named.st_ino == output.st_ino;
}

/// Makes a rename survive a power cut, on the file systems that can sync a folder.
void sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

}  // namespace

void read_blocks(const fs::path& path, const std::function<void(std::string_view)>& take) {
  const auto close_file = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close_file)> file(std::fopen(path.c_str(), "rb"));
  if (!file) throw InputError({path.string()}, "cannot read: " + system_reason());
  std::vector<char> block(size_t{1} << 16U);
  while (std::feof(file.get()) == 0) {
    const size_t count = std::fread(block.data(), 1, block.size(), file.get());
    if (std::ferror(file.get()) != 0) {
      throw InputError({path.string()}, "cannot read: " + system_reason());
    }
    take({block.data(), count});
  }
}

std::string read_file(const fs::path& path) {
  std::string bytes;
  read_blocks(path, [&](std::string_view block) { bytes += block; });
  return bytes;
}

std::vector<std::string> read_saved_lines(const fs::path& path) {
  std::istringstream stream(read_file(path));
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) {
    if (line.ends_with('\r')) line.pop_back();
    lines.push_back(std::move(line));
  }
  return lines;
}

OutputFile::OutputFile() : name_("standard output"), stream_(stdout) {}

OutputFile::OutputFile(const fs::path& path) : name_(path.string()) {
  if (path.empty()) throw InputError("the name of the output file is empty");
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (is_standard_output(path)) {
    stream_ = stdout;
  } else if (fs::exists(status) && !fs::is_regular_file(status)) {
    stream_ = std::fopen(path.c_str(), "wb");
  } else if (!fs::exists(status) || access(path.c_str(), W_OK) == 0) {
    target_ = fs::absolute(follow_links(path));
    fs::create_directories(target_.parent_path(), error);
    if (error) throw InputError({name_}, "cannot make its folder: " + error.message());
    // Processes on several machines may share the folder, and a process id.
    temporary_ = target_.parent_path() / fmt::format("{}{}-{:08x}.tmp", unfinished_prefix, getpid(),
                                                     std::random_device()());
    stream_ = std::fopen(temporary_.c_str(), "wb");
    if (stream_ != nullptr && fs::exists(status)) {
      fs::permissions(temporary_, status.permissions(), error);
    }
  }
  if (stream_ != nullptr) return;
  if (errno == ENOSPC || errno == EDQUOT) fail();
  throw InputError({name_}, "cannot write: " + system_reason());
}

OutputFile::~OutputFile() {
  if (stream_ != nullptr && stream_ != stdout) std::fclose(stream_);
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) fail();
}

void OutputFile::flush() {
  if (std::fflush(stream_) != 0) fail();
}

void OutputFile::commit() {
  flush();
  if (stream_ == stdout) return;
  if (!temporary_.empty() && fsync(fileno(stream_)) != 0) fail();
  if (std::fclose(std::exchange(stream_, nullptr)) != 0) fail();
  if (temporary_.empty()) return;
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
  sync_folder(target_.parent_path());
}

void OutputFile::fail() const {
  const int reason = errno;
  throw std::system_error(reason, std::generic_category(), name_ + ": cannot write");
}

void write_file(const fs::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

void remove_unfinished_saves(const fs::path& folder) {
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) {
    if (entry.path().filename().string().starts_with(unfinished_prefix)) fs::remove(entry.path());
  }
}

void write_stdout(std::string_view bytes) {
  OutputFile file;
  file.write(bytes);
  file.commit();
}

fs::path cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache != '\0') return fs::path(cache) / "attnlab";
  const char* home = std::getenv("HOME");
  if (home != nullptr && *home != '\0') return fs::path(home) / ".cache" / "attnlab";
  throw InputError("there is no cache folder: set HOME or XDG_CACHE_HOME");
}

}  // namespace attnlab
