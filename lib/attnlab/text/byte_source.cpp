#include <archive.h>
#include <archive_entry.h>
#include <attnlab/base/error.h>
#include <attnlab/base/utf8.h>
#include <attnlab/text/byte_source.h>
#include <attnlab/text/lines.h>
#include <attnlab/text/members.h>
#include <attnlab/text/paths.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <clocale>
#include <exception>
#include <new>
#include <optional>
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
  /// Enough to know any compression or byte-order mark by.
  static constexpr size_t wanted = 16;

  /// Stops at a line end, so that a short line on a pipe is not held back.
  explicit Lookahead(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {
    while (head_.size() < wanted && !is_short_line() && source_->read(head_)) {
    }
  }

  const std::string& head() const { return head_; }

  bool is_short_line() const {
    return head_.size() < wanted && head_.find('\n') != std::string::npos &&
           valid_utf8_length(head_) == head_.size();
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

/// By zlib, since libarchive checks neither gzip's checksum nor what follows its last member.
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

/// Undoes xz, bzip2 and zstd, and passes anything else on; or reads the members of an archive.
class UnpackedBytes : public ArchiveBytes {
 public:
  enum class Kind : uint8_t { stream, archive };

  UnpackedBytes(std::unique_ptr<ByteSource> source, std::string name, Kind kind = Kind::stream)
      : source_(std::move(source)), name_(std::move(name)), kind_(kind) {
    if (kind == Kind::archive) {
      archive_read_support_format_tar(archive_.get());
      archive_read_support_format_zip(archive_.get());
    } else {
      archive_read_support_filter_xz(archive_.get());
      archive_read_support_filter_bzip2(archive_.get());
      archive_read_support_filter_zstd(archive_.get());
      archive_read_support_format_raw(archive_.get());
    }
    check(archive_read_open(archive_.get(), this, nullptr, supply, nullptr));
    if (kind == Kind::stream) UnpackedBytes::next_member();
  }

  std::optional<std::string> next_member() override {
    ended_ = false;
    // libarchive gives names in the thread's locale.
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    while (true) {
      archive_entry* entry = nullptr;
      const locale_t before = uselocale(utf8);
      const int status = archive_read_next_header(archive_.get(), &entry);
      const char* const name =
          status >= ARCHIVE_WARN && status != ARCHIVE_EOF ? archive_entry_pathname(entry) : nullptr;
      uselocale(before);
      if (!check(status == ARCHIVE_WARN ? ARCHIVE_OK : status)) return std::nullopt;
      const std::filesystem::path path(name != nullptr ? name : "");
      if (archive_entry_filetype(entry) == AE_IFREG &&
          !path.filename().string().starts_with("._")) {
        return path.lexically_normal().relative_path();
      }
    }
  }

  bool read(std::string& bytes) override {
    const void* block = nullptr;
    size_t size = 0;
    la_int64_t offset = 0;
    if (ended_) return false;
    ended_ = !check(archive_read_data_block(archive_.get(), &block, &size, &offset));
    if (!ended_) bytes.append(static_cast<const char*>(block), size);
    if (ended_ && kind_ == Kind::stream) finish();
    return !ended_;
  }

  void finish() override {
    while (source_->read(input_)) input_.clear();
  }

 private:
  // An exception must not pass through libarchive's frames.
  static la_ssize_t supply(archive* /*reader*/, void* context, const void** block) noexcept {
    auto& self = *static_cast<UnpackedBytes*>(context);
    try {
      self.input_.clear();
      while (self.input_.empty() && self.source_->read(self.input_)) {
      }
      *block = self.input_.data();
      return std::ssize(self.input_);
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  /// False at the end.
  bool check(int status) const {
    if (failure_) std::rethrow_exception(failure_);
    if (status >= ARCHIVE_OK) return status != ARCHIVE_EOF;
    const char* const reason = archive_error_string(archive_.get());
    throw InputError({name_},
                     fmt::format("the packed data is truncated, damaged or of another kind ({})",
                                 reason != nullptr ? reason : "it ends early"));
  }

  std::unique_ptr<ByteSource> source_;
  std::string name_;
  Kind kind_;
  std::string input_;
  bool ended_ = false;
  std::exception_ptr failure_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
};

class DecodedBytes : public ByteSource {
 public:
  DecodedBytes(std::unique_ptr<ByteSource> source, Decoder decoder)
      : source_(std::move(source)), decoder_(std::move(decoder)) {}

  bool read(std::string& bytes) override {
    std::string input;
    const bool more = source_->read(input);
    decoder_.add(input, !more, bytes);
    return more;
  }

 private:
  std::unique_ptr<ByteSource> source_;
  Decoder decoder_;
};

template <typename Source, typename... Arguments>
std::unique_ptr<Lookahead> looking_at(Arguments&&... arguments) {
  return std::make_unique<Lookahead>(
      std::make_unique<Source>(std::forward<Arguments>(arguments)...));
}

std::unique_ptr<Lookahead> decompressed(std::unique_ptr<Lookahead> source,
                                        const std::string& name) {
  if (source->head().starts_with("\x1F\x8B")) return looking_at<GzipBytes>(std::move(source), name);
  if (source->head().empty() || source->is_short_line()) return source;
  return looking_at<UnpackedBytes>(std::move(source), name);
}

}  // namespace

std::unique_ptr<ArchiveBytes> open_archive(const std::filesystem::path& file) {
  return std::make_unique<UnpackedBytes>(decompressed(looking_at<FileBytes>(file, file), file),
                                         file, UnpackedBytes::Kind::archive);
}

std::unique_ptr<ByteSource> open_text_bytes(const std::filesystem::path& path,
                                            const std::string& encoding) {
  const std::string name = input_name(path);
  const Member member = split_member(path);
  auto source = decompressed(member.name.empty() ? looking_at<FileBytes>(path, name)
                                                 : std::make_unique<Lookahead>(open_member(member)),
                             name);
  if (source->head().starts_with("PK\x03\x04")) {
    throw InputError({name},
                     "the file is a zip archive or an office document; name a member, as in "
                     "ARCHIVE/MEMBER, or save a spreadsheet as CSV");
  }
  if (source->head().starts_with(parquet_mark)) {
    throw InputError({name},
                     "the file is Parquet, which is not read as text, nor from a pipe, an archive "
                     "or a compressed file; give the plain file");
  }
  const std::string mark = marked_encoding(source->head());
  if (mark == "UTF-8" || (mark.empty() && encoding.empty())) return source;
  return std::make_unique<DecodedBytes>(std::move(source),
                                        Decoder(name, mark.empty() ? encoding : mark));
}

}  // namespace attnlab::text
