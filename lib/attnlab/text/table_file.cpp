#include <attnlab/text/formats.h>
#include <attnlab/text/paths.h>
#include <attnlab/text/rows.h>
#include <attnlab/text/table_layout.h>
#include <attnlab/text/unicode.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace attnlab::text {
namespace {

/// Titles and notes may come before a header.
constexpr size_t most_rows_above = 10;

int64_t filled(const Columns& row) {
  return std::ssize(row) - std::ranges::count_if(row, is_blank);
}

Columns unquoted(Columns row) {
  for (std::string& field : row) field = unquote(field).value_or(field);
  return row;
}

/// R's write.table has no field in the header for its row numbers.
bool lacks_first_name(const TableSample& sample) {
  return !sample.rows.empty() && std::ranges::all_of(sample.rows, [&](const Columns& row) {
    return row.size() == sample.names.size() + 1 && column_number(row.front()) &&
           !is_blank(row.back());
  });
}

class TableColumns : public ColumnReader {
 public:
  TableColumns(const RecordFile& file, const Columns& wanted)
      : rows_(file),
        where_(rows_.where()),
        csv_(file.format == Format::csv),
        skips_repeats_(!file.header) {
    Columns names = wanted;
    std::erase_if(names,
                  [](const auto& column) { return is_auto(column) || column_number(column); });
    TableSample sample = look_ahead();
    if (const auto above = find_header(sample.rows, names, file.header)) {
      for (size_t passed = 0; passed <= *above && take_row();) passed += filled(row_) > 0 ? 1 : 0;
      header_ = row_;
      sample.names = sample.rows[*above];
      sample.rows.erase(sample.rows.begin(), sample.rows.begin() + *above);
      std::erase(sample.rows, sample.names);
      if (lacks_first_name(sample)) {
        for (Columns* row : {&row_, &header_, &sample.names}) row->emplace(row->begin());
      }
    } else if (!sample.rows.empty() && is_title(sample.rows.front())) {
      sample.rows.erase(sample.rows.begin());
    }
    choose_places(wanted, sample);
    needed_ = std::ranges::max(places_) + 1;
    if (!header_.empty()) take_as_first_row();
    line_ = where_.line;
  }

  bool next(Columns& columns) override {
    if (!waiting_ && !read_row()) return false;
    // A blank row of a TSV file is a pair, as a blank line of a plain file is.
    waiting_ = !csv_ && line_ < last_blank_;
    line_ = waiting_ ? std::max(line_ + 1, first_blank_) : where_.line;
    for (size_t index = 0; index < places_.size(); ++index) {
      columns[index] = waiting_ ? "" : row_[places_[index]];
    }
    return true;
  }

  int64_t line() const override { return line_; }

  Columns names() const override {
    Columns chosen;
    for (const size_t place : places_) {
      if (place < header_.size()) chosen.push_back(header_[place]);
    }
    return unquoted(chosen);
  }

 private:
  /// The first rows that are not blank. They are still to be read.
  TableSample look_ahead() {
    TableSample sample{{where_.file}, {}, {}};
    for (Columns row; sample.rows.size() < sampled_rows && rows_.next(row);) {
      if (filled(row) > 0) sample.rows.push_back(unquoted(row));
      ahead_.emplace_back(rows_.where().line, row);
    }
    return sample;
  }

  bool take_row() {
    if (ahead_.empty()) {
      const bool more = rows_.next(row_);
      where_.line = rows_.where().line;
      return more;
    }
    std::tie(where_.line, row_) = std::move(ahead_.front());
    ahead_.pop_front();
    return true;
  }

  /// Which of `rows` is the header, if any.
  std::optional<size_t> find_header(const std::vector<Columns>& rows, const Columns& names,
                                    std::optional<bool> stated) const {
    if (rows.empty() || (stated == false && names.empty())) return std::nullopt;
    if (!stated && names.empty()) return guess_header(rows);
    const auto first = std::span(rows).first(std::min(rows.size(), most_rows_above + 1));
    auto found = std::ranges::find_if(first, [&](const Columns& row) {
      const auto has = [&](const std::string& name) { return !places_named(row, name).empty(); };
      if (!names.empty()) return std::ranges::all_of(names, has);
      return filled(row) > 1 || (row.size() == 1 && rows_.usual_width() == 1);
    });
    if (found != first.end()) return found - first.begin();
    if (names.empty()) throw InputError({where_.file}, "none of the first rows can be the header");
    // The likeliest, for the message that a name is missing from it.
    found = std::ranges::find_if(first, [](const Columns& row) { return filled(row) > 1; });
    return found != first.end() ? found - first.begin() : 0;
  }

  /// A row is a candidate if those above it have fewer fields, as titles do.
  std::optional<size_t> guess_header(std::span<const Columns> rows) const {
    int64_t widest = 0;
    for (size_t index = 0; index < std::min(rows.size(), most_rows_above + 1); ++index) {
      const Columns& row = rows[index];
      if (filled(row) <= widest) continue;
      widest = filled(row);
      if (widest == 1 && rows_.usual_width() > 1 && !is_blank(row.front())) continue;
      std::vector<Columns> below(rows.begin() + index + 1, rows.end());
      std::erase(below, row);
      const IsHeader verdict = is_header(row, below);
      if (verdict == IsHeader::no) continue;
      const std::string shown = fmt::format(R"("{}")", fmt::join(row, "\", \""));
      if (verdict == IsHeader::perhaps) {
        throw InputError({where_.file},
                         fmt::format("the first row, {}, may be a header; say which with header: "
                                     "true or false, or with --header or --no-header",
                                     shown));
      }
      log::once(log::Level::info, fmt::format("{}: the header is {}", where_.file, shown));
      return index;
    }
    return std::nullopt;
  }

  static std::vector<size_t> places_named(const Columns& row, const std::string& name) {
    std::vector<size_t> places;
    for (size_t place = 0; place < row.size(); ++place) {
      if (same_name(row[place], name)) places.push_back(place);
    }
    return places;
  }

  void choose_places(Columns wanted, const TableSample& sample) {
    // With nothing to choose from, the rows themselves will show what is missing.
    if (sample.rows.empty() || rows_.usual_width() == 1) {
      for (std::string& column : wanted) {
        if (is_auto(column)) column = column == auto_source || wanted.size() == 1 ? "1" : "2";
      }
    }
    places_ = place_columns(wanted, sample, [&](const std::string& column) {
      if (const auto number = column_number(column)) return *number - 1;
      const std::vector<size_t> places = places_named(sample.names, column);
      if (places.size() == 1) return places.front();
      throw InputError(
          sample.where,
          fmt::format(R"({} column is named "{}"; between its {}s the header has "{:.60}")",
                      places.empty() ? "no" : "more than one", column, rows_.separator_name(),
                      fmt::join(sample.names, "\", \"")));
    });
  }

  void take_as_first_row() {
    width_ = row_.size();
    Columns unused;
    for (size_t place = 0; place < width_; ++place) {
      if (std::ranges::count(places_, place) > 0 || is_blank(row_[place])) continue;
      unused.push_back(header_.empty() ? fmt::to_string(place + 1)
                                       : fmt::format("\"{:.30}\"", row_[place]));
    }
    if (unused.empty()) return;
    log::once(log::Level::info, fmt::format("{}: columns that are not used: {}", where_.file,
                                            fmt::join(unused, ", ")));
  }

  bool is_title(const Columns& first_row) const {
    return csv_ && rows_.usual_width() > 1 && filled(first_row) == 1;
  }

  /// Moves to the next row that is not blank. Blank rows at the end are not pairs.
  bool read_row() {
    first_blank_ = 0;
    while (true) {
      if (!take_row()) return false;
      if (filled(row_) == 0) {
        last_blank_ = where_.line;
        if (first_blank_ == 0) first_blank_ = last_blank_;
      } else if (width_ == 0 && !skipped_title_ && is_title(row_)) {
        skipped_title_ = true;
        log::once(log::Level::info,
                  where_.str() + ": the row has one field, and is skipped as a title");
      } else if (!skips_repeats_ || row_ != header_) {  // Files joined by `cat` repeat it.
        break;
      }
    }
    if (row_.size() < needed_) {
      throw InputError(
          where_, fmt::format("the row has {} of the {} {}-separated fields needed{}", row_.size(),
                              needed_, rows_.separator_name(),
                              rows_.usual_width() > 1
                                  ? ""
                                  : "; if the file is of another format, give format or --format"));
    }
    if (width_ == 0) take_as_first_row();
    if (row_.size() > width_ && !std::all_of(row_.begin() + width_, row_.end(), is_blank)) {
      throw InputError(where_, fmt::format("the row has {} fields but the first has {}; is "
                                           "there a {} inside a sentence?",
                                           row_.size(), width_, rows_.separator_name()));
    }
    return true;
  }

  RowReader rows_;
  std::deque<std::pair<int64_t, Columns>> ahead_;  ///< With their lines.
  Location where_;                                 ///< Of `row_`.
  bool csv_;
  bool skips_repeats_;  ///< Of the header.
  Columns header_;
  std::vector<size_t> places_;
  size_t needed_ = 0;
  size_t width_ = 0;
  Columns row_;
  bool waiting_ = false;  ///< `row_` has yet to be given.
  bool skipped_title_ = false;
  int64_t line_ = 0;
  int64_t first_blank_ = 0;  ///< The lines of the blank rows before `row_`.
  int64_t last_blank_ = 0;
};

/// Quotes in TSV are text in a corpus but syntax in a spreadsheet's export. They are taken as
/// syntax only if every field that has one is quoted by the spreadsheet's rule. So a file is read
/// twice, and the rows of a pipe are held.
class TsvColumns : public ColumnReader {
 public:
  TsvColumns(RecordFile file, Columns wanted)
      : file_(std::move(file)), wanted_(std::move(wanted)), table_(std::in_place, file_, wanted_) {}

  bool next(Columns& columns) override {
    if (!by_spreadsheet_) by_spreadsheet_ = has_spreadsheets_quotes();
    if (held_.empty()) {
      if (!table_->next(columns)) return false;
      line_ = table_->line();
    } else {
      std::tie(line_, columns) = std::move(held_.front());
      held_.pop_front();
    }
    for (std::string& field : columns) {
      if (auto text = *by_spreadsheet_ ? unquote(field) : std::nullopt) field = std::move(*text);
    }
    return true;
  }

  int64_t line() const override { return line_; }
  Columns names() const override { return table_->names(); }

 private:
  bool has_spreadsheets_quotes() {
    const bool piped = reads_once(file_.path);
    int64_t quoted = 0;
    bool by_rule = true;
    for (Columns row(wanted_.size()); by_rule && table_->next(row);) {
      for (const std::string& field : row) {
        if (field.find('"') == std::string::npos) continue;
        ++quoted;
        by_rule = by_rule && unquote(field);
      }
      if (piped) held_.emplace_back(table_->line(), row);
    }
    if (!piped) table_.emplace(file_, wanted_);
    if (by_rule && quoted > 0) {
      log::once(log::Level::info, fmt::format("{}: removed a spreadsheet's quotes from {} fields",
                                              input_name(file_.path), quoted));
    }
    return by_rule;
  }

  RecordFile file_;
  Columns wanted_;
  std::optional<TableColumns> table_;
  std::optional<bool> by_spreadsheet_;
  std::deque<std::pair<int64_t, Columns>> held_;
  int64_t line_ = 0;
};

}  // namespace

std::unique_ptr<ColumnReader> read_table(const RecordFile& file, const Columns& wanted) {
  if (file.format != Format::tsv) return std::make_unique<TableColumns>(file, wanted);
  return std::make_unique<TsvColumns>(file, wanted);
}

}  // namespace attnlab::text
