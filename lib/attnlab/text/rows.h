#pragma once

#include <attnlab/text/lines.h>
#include <attnlab/text/records.h>

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace attnlab::text {

/// What a spreadsheet saves as `"say ""no"""` is `say "no"`. Nothing if `field` is not of that
/// form.
std::optional<std::string> unquote(std::string_view field);

/// Cuts a table into rows of fields. Quotes are syntax in CSV (RFC 4180). Otherwise they may be
/// text, and stay on their fields.
class RowReader {
 public:
  explicit RowReader(const RecordFile& file);

  bool next(std::vector<std::string>& fields);

  /// Where the last row starts.
  const Location& where() const { return where_; }

  /// The number of fields that most of the first rows have.
  size_t usual_width() const { return usual_width_; }

  /// Such as "tab" or "semicolon".
  std::string separator_name() const;

 private:
  const std::string* peek(size_t index);
  void choose_separator(std::string stated);
  size_t split_tsv(std::vector<std::string>& fields);
  size_t split_csv(std::vector<std::string>& fields);

  LineReader lines_;
  Location where_;
  Format format_;
  char separator_ = '\t';
  size_t usual_width_ = 0;
  std::deque<std::string> ahead_;
};

}  // namespace attnlab::text
