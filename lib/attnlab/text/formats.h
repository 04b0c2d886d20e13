#pragma once

#include <attnlab/base/log.h>
#include <attnlab/text/byte_source.h>
#include <attnlab/text/records.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

// The reader of each format, and what they share.
namespace attnlab::text {

using Columns = std::vector<std::string>;

std::unique_ptr<ColumnReader> read_table(const RecordFile& file, const Columns& wanted);
std::unique_ptr<ColumnReader> read_json(const RecordFile& file, const Columns& wanted);
std::unique_ptr<ColumnReader> read_xml(const RecordFile& file, const Columns& wanted);
std::unique_ptr<ColumnReader> read_parquet(const RecordFile& file, const Columns& wanted);

inline bool is_auto(const std::string& column) {
  return column == auto_source || column == auto_target;
}

/// But for case, spaces and normal form.
bool same_name(const std::string& first, const std::string& second);

/// With each line end, and the white space around it, as one space; and no space at the end.
std::string on_one_line(std::string_view text);

/// A window that moves along a file, for formats whose records are not lines.
class Scanner {
 public:
  static constexpr size_t npos = std::string_view::npos;

  explicit Scanner(const RecordFile& file);

  /// Up to `size` bytes from `start` in the window: fewer only at the file's end. The view lasts
  /// until the next call.
  std::string_view view(size_t start, size_t size);

  /// The first `text` from `start` on, or npos at the file's end.
  size_t find(std::string_view text, size_t start);

  /// The first of any of `letters`.
  size_t find_any(std::string_view letters, size_t start);

  /// Moves the window's start on.
  void drop(size_t size);

  /// The window's start.
  const Location& where() const { return where_; }

 private:
  bool read_more();
  std::string_view window() const { return std::string_view(buffer_).substr(start_); }

  Location where_;
  std::unique_ptr<ByteSource> source_;
  std::string buffer_;
  size_t start_ = 0;
};

}  // namespace attnlab::text
