#include <attnlab/text/formats.h>
#include <attnlab/text/paths.h>
#include <attnlab/text/rows.h>
#include <attnlab/text/unicode.h>
#include <fmt/ranges.h>
#include <strings.h>
#include <unicode/locid.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <set>

namespace attnlab::text {
namespace {

bool same_name(const std::string& field, const std::string& name) {
  return strcasecmp(normalize(unquote(field).value_or(field)).c_str(), normalize(name).c_str()) ==
         0;
}

/// Such as "source", "de" or "English".
bool is_usual_heading(const std::string& field) {
  static const Columns headings = [] {
    Columns names{"source", "target", "src",       "tgt",         "trg",      "input", "output",
                  "text",   "id",     "reference", "translation", "sentence", "ref"};
    for (const char* const* code = icu::Locale::getISOLanguages(); *code != nullptr; ++code) {
      icu::UnicodeString language;
      icu::Locale(*code).getDisplayLanguage(icu::Locale::getEnglish(), language);
      language.toUTF8String(names.emplace_back());
      if (std::string_view(*code).size() == 2) names.emplace_back(*code);
    }
    return names;
  }();
  return field.size() < 30 &&
         std::ranges::any_of(headings, [&](const auto& name) { return same_name(field, name); });
}

class TableColumns : public ColumnReader {
 public:
  TableColumns(const RecordFile& file, const Columns& wanted)
      : rows_(file), csv_(file.format == Format::csv) {
    Columns names = wanted;
    std::erase_if(names, [](const std::string& column) { return column_number(column); });
    header_ = file.header || !names.empty();
    if (header_) find_header(names);
    for (const std::string& column : wanted) places_.push_back(place_of(column));
    needed_ = std::ranges::max(places_) + 1;
    if (header_) take_as_first_row();
    line_ = rows_.where().line;
  }

  bool next(Columns& columns) override {
    if (!waiting_ && !read_row()) return false;
    // A blank row of a TSV file is a pair, as a blank line of a plain file is.
    waiting_ = !csv_ && line_ < last_blank_;
    line_ = waiting_ ? std::max(line_ + 1, first_blank_) : rows_.where().line;
    for (size_t index = 0; index < places_.size(); ++index) {
      columns[index] = waiting_ ? "" : row_[places_[index]];
    }
    return true;
  }

  int64_t line() const override { return line_; }

 private:
  int64_t filled() const { return std::ssize(row_) - std::ranges::count_if(row_, is_blank); }

  /// Titles and notes may come before it.
  void find_header(const Columns& names) {
    constexpr int most_rows_above = 10;
    const auto has = [this](const std::string& name) {
      return std::ranges::any_of(row_, [&](const auto& field) { return same_name(field, name); });
    };
    Columns likeliest;
    int64_t most_filled = 0;
    for (int seen = 0; seen <= most_rows_above && rows_.next(row_);) {
      if (filled() == 0) continue;
      if (names.empty() ? filled() > 1 || (row_.size() == 1 && rows_.usual_width() == 1)
                        : std::ranges::all_of(names, has))
        return;
      if (most_filled < 2 && filled() > most_filled) {
        likeliest = row_;
        most_filled = filled();
      }
      ++seen;
    }
    row_ = likeliest;
    if (names.empty() && most_filled > 0) {
      throw InputError({rows_.where().file}, "none of the first rows can be the header");
    }
  }

  size_t place_of(const std::string& column) const {
    if (const auto number = column_number(column)) return *number - 1;
    const auto matches = [&](const std::string& field) { return same_name(field, column); };
    const auto count = std::ranges::count_if(row_, matches);
    if (count == 1) return std::ranges::find_if(row_, matches) - row_.begin();
    throw InputError(
        {rows_.where().file},
        fmt::format(R"({} column is named "{}"; between its {}s the header has "{:.60}")",
                    count == 0 ? "no" : "more than one", column, rows_.separator_name(),
                    fmt::join(row_, "\", \"")));
  }

  void take_as_first_row() {
    width_ = row_.size();
    Columns unused;
    for (size_t place = 0; place < width_; ++place) {
      if (std::ranges::count(places_, place) > 0 || is_blank(row_[place])) continue;
      unused.push_back(header_ ? fmt::format("\"{:.30}\"", row_[place])
                               : fmt::to_string(place + 1));
    }
    if (!unused.empty()) {
      log::once(log::Level::info, fmt::format("{}: columns that are not used: {}",
                                              rows_.where().file, fmt::join(unused, ", ")));
    }
    if (!header_ && std::ranges::count_if(row_, is_usual_heading) >= 2) {
      log::once(log::Level::warning,
                rows_.where().str() +
                    ": the first row looks like a header, but is read as text; name the columns, "
                    "or use header: true or --header");
    }
  }

  /// Moves to the next row that is not blank. Blank rows at the end are not pairs.
  bool read_row() {
    first_blank_ = 0;
    while (true) {
      if (!rows_.next(row_)) return false;
      if (filled() == 0) {
        last_blank_ = rows_.where().line;
        if (first_blank_ == 0) first_blank_ = last_blank_;
      } else if (csv_ && width_ == 0 && needed_ > 1 && filled() == 1 && !skipped_title_) {
        skipped_title_ = true;
        log::once(log::Level::warning,
                  rows_.where().str() + ": the row has one field, and is skipped as a title");
      } else {
        break;
      }
    }
    if (row_.size() < needed_) {
      throw InputError(rows_.where(),
                       fmt::format("the row has {} of the {} {}-separated fields needed",
                                   row_.size(), needed_, rows_.separator_name()));
    }
    if (width_ == 0) take_as_first_row();
    if (row_.size() > width_ && !std::all_of(row_.begin() + width_, row_.end(), is_blank)) {
      throw InputError(rows_.where(), fmt::format("the row has {} fields but the first has {}; is "
                                                  "there a {} inside a sentence?",
                                                  row_.size(), width_, rows_.separator_name()));
    }
    return true;
  }

  RowReader rows_;
  bool csv_;
  bool header_ = false;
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
  TsvColumns(const RecordFile& file, const Columns& wanted) {
    const bool piped = reads_once(file.path);
    int64_t quoted = 0;
    TableColumns table(file, wanted);
    for (Columns row(wanted.size()); (piped || by_spreadsheet_) && table.next(row);) {
      for (const std::string& field : row) {
        if (field.find('"') == std::string::npos) continue;
        ++quoted;
        by_spreadsheet_ = by_spreadsheet_ && unquote(field);
      }
      if (piped) held_.emplace_back(table.line(), row);
    }
    if (!piped) again_.emplace(file, wanted);
    if (by_spreadsheet_ && quoted > 0) {
      log::once(log::Level::info, fmt::format("{}: removed a spreadsheet's quotes from {} fields",
                                              input_name(file.path), quoted));
    }
  }

  bool next(Columns& columns) override {
    if (again_) {
      if (!again_->next(columns)) return false;
      line_ = again_->line();
    } else {
      if (held_.empty()) return false;
      std::tie(line_, columns) = std::move(held_.front());
      held_.pop_front();
    }
    for (std::string& field : columns) {
      if (auto text = by_spreadsheet_ ? unquote(field) : std::nullopt) field = std::move(*text);
    }
    return true;
  }

  int64_t line() const override { return line_; }

 private:
  bool by_spreadsheet_ = true;
  std::optional<TableColumns> again_;
  std::deque<std::pair<int64_t, Columns>> held_;
  int64_t line_ = 0;
};

}  // namespace

std::unique_ptr<ColumnReader> read_table(const RecordFile& file, const Columns& wanted) {
  if (file.format == Format::csv) return std::make_unique<TableColumns>(file, wanted);
  return std::make_unique<TsvColumns>(file, wanted);
}

}  // namespace attnlab::text
