#include <attnlab/base/error.h>
#include <attnlab/base/utf8.h>
#include <attnlab/text/byte_source.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <new>
#include <string_view>
#include <system_error>
#include <utility>

namespace attnlab::text {
namespace {

constexpr size_t block_bytes = size_t{1} << 16U;

class FileBytes : public ByteSource {
 public:
  FileBytes(const std::filesystem::path& path, std::string name)
      : name_(std::move(name)),
        descriptor_(path == "-" ? ::dup(STDIN_FILENO)
                                : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) fail();
  }
  ~FileBytes() override { ::close(descriptor_); }
  FileBytes(const FileBytes&) = delete;
  FileBytes& operator=(const FileBytes&) = delete;

  bool read(std::string& bytes) override {
    if (ended_) return false;  // A terminal would wait for a second end of file.
    const ssize_t count = ::read(descriptor_, block_.data(), block_.size());
    if (count < 0 && errno == EINTR) return true;
    if (count < 0) fail();
    bytes.append(block_.data(), static_cast<size_t>(count));
    ended_ = count == 0;
    return !ended_;
  }

 private:
  [[noreturn]] void fail() const {
    throw InputError({name_}, "cannot read: " + std::generic_category().message(errno));
  }

  std::string name_;
  int descriptor_;
  bool ended_ = false;
  std::array<char, block_bytes> block_{};
};

/// A source whose first bytes can be examined without being consumed.
class Lookahead : public ByteSource {
 public:
  explicit Lookahead(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  /// Reads only while the answer is open, so that a short line on a pipe is not held back.
  bool starts_with(std::string_view magic) {
    while (head_.size() < magic.size() && magic.starts_with(head_)) {
      if (!source_->read(head_)) break;
    }
    return head_.starts_with(magic);
  }

  bool read(std::string& bytes) override {
    if (head_.empty()) return source_->read(bytes);
    bytes += std::exchange(head_, {});
    return true;
  }

 private:
  std::unique_ptr<ByteSource> source_;
  std::string head_;
};

class GzipBytes : public ByteSource {
 public:
  GzipBytes(std::unique_ptr<ByteSource> source, std::string name)
      : source_(std::move(source)), name_(std::move(name)) {
    constexpr int gzip_wrapper = 16;
    if (inflateInit2(&stream_, MAX_WBITS + gzip_wrapper) != Z_OK) throw std::bad_alloc();
  }
  ~GzipBytes() override { inflateEnd(&stream_); }
  GzipBytes(const GzipBytes&) = delete;
  GzipBytes& operator=(const GzipBytes&) = delete;

  bool read(std::string& bytes) override {
    if (stream_.avail_in == 0 && !output_pending_) return refill();
    if (between_members_ && *stream_.next_in == 0) {  // Tape archives pad with zeros.
      ++stream_.next_in;
      --stream_.avail_in;
      return true;
    }
    stream_.next_out = reinterpret_cast<Bytef*>(block_.data());
    stream_.avail_out = block_bytes;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      const std::string reason = stream_.msg != nullptr ? stream_.msg : zError(status);
      throw InputError({name_}, "the gzip data is damaged (" + reason + ")");
    }
    bytes.append(block_.data(), block_bytes - stream_.avail_out);
    between_members_ = status == Z_STREAM_END;
    output_pending_ = !between_members_ && stream_.avail_out == 0;
    if (between_members_) inflateReset(&stream_);
    return true;
  }

 private:
  bool refill() {
    input_.clear();
    const bool more = source_->read(input_);
    if (!more && !between_members_) {
      throw InputError({name_}, "the gzip data is truncated; copy or download the file again");
    }
    stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
    stream_.avail_in = static_cast<uInt>(input_.size());
    return more;
  }

  std::unique_ptr<ByteSource> source_;
  std::string name_;
  z_stream stream_{};
  std::string input_;
  std::array<char, block_bytes> block_{};
  bool between_members_ = false;
  bool output_pending_ = false;
};

class Utf16Bytes : public ByteSource {
 public:
  Utf16Bytes(std::unique_ptr<ByteSource> source, std::string name, bool big_endian)
      : source_(std::move(source)), decoder_(std::move(name), big_endian) {}

  bool read(std::string& bytes) override {
    std::string input;
    const bool more = source_->read(input);
    decoder_.add(input, bytes);
    if (!more) decoder_.finish();
    return more;
  }

 private:
  std::unique_ptr<ByteSource> source_;
  Utf16Decoder decoder_;
};

void refuse_other_formats(Lookahead& source, const std::string& name) {
  using namespace std::string_view_literals;
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> formats{{
      {"PK\x03\x04"sv, "a zip archive or an office document"},
      {"\xFD\x37zXZ"sv, "compressed with xz"},
      {"BZh91AY&SY"sv, "compressed with bzip2"},
      {"\x28\xB5\x2F\xFD"sv, "compressed with zstd"},
      {"\xFF\xFE\0\0"sv, "UTF-32"},
      {"\0\0\xFE\xFF"sv, "UTF-32"},
  }};
  for (const auto& [magic, format] : formats) {
    if (!source.starts_with(magic)) continue;
    throw InputError({name},
                     "the file is " + std::string(format) + "; give UTF-8 text, plain or gzipped");
  }
}

}  // namespace

std::unique_ptr<ByteSource> open_text_bytes(const std::filesystem::path& path,
                                            const std::string& name) {
  auto source = std::make_unique<Lookahead>(std::make_unique<FileBytes>(path, name));
  if (source->starts_with("\x1F\x8B")) {
    source = std::make_unique<Lookahead>(std::make_unique<GzipBytes>(std::move(source), name));
  }
  refuse_other_formats(*source, name);
  const bool big_endian = source->starts_with("\xFE\xFF");
  if (big_endian || source->starts_with("\xFF\xFE")) {
    return std::make_unique<Utf16Bytes>(std::move(source), name, big_endian);
  }
  return source;
}

}  // namespace attnlab::text
