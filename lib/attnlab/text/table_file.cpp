#include <attnlab/base/error.h>
#include <attnlab/base/log.h>
#include <attnlab/text/lines.h>
#include <attnlab/text/table_file.h>
#include <attnlab/text/unicode.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
#include <charconv>

namespace attnlab::text {
namespace {

std::vector<std::string> split_fields(std::string_view row) {
  std::vector<std::string> fields;
  for (size_t start = 0; start <= row.size();) {
    const size_t end = std::min(row.find('\t', start), row.size());
    const std::string_view field = row.substr(start, end - start);
    fields.emplace_back(field.substr(0, field.find_last_not_of(' ') + 1));
    start = end + 1;
  }
  return fields;
}

/// What a spreadsheet saves as `"say ""no"""` is `say "no"`. Nothing if `field` is not of that
/// form.
std::optional<std::string> unquote(std::string_view field) {
  if (field.size() < 2 || field.front() != '"' || field.back() != '"') return std::nullopt;
  field = field.substr(1, field.size() - 2);
  std::string text;
  for (size_t at = 0; at < field.size(); ++at) {
    text += field[at];
    if (field[at] != '"') continue;
    ++at;
    if (at == field.size() || field[at] != '"') return std::nullopt;
  }
  return text;
}

/// Quotes are text in a corpus but syntax in a spreadsheet's export. They are taken as syntax only
/// if every field that has one is quoted by the spreadsheet's rule.
class Quoting {
 public:
  void look_at(std::string_view field) {
    if (field.find('"') == std::string_view::npos) return;
    ++quoted_fields_;
    by_spreadsheet_ = by_spreadsheet_ && unquote(field);
  }

  /// Once every field has been looked at.
  std::string text_of(std::string_view field) const {
    return (by_spreadsheet_ ? unquote(field) : std::nullopt).value_or(std::string(field));
  }

  void announce(const TableFile& table) const {
    if (!by_spreadsheet_ || quoted_fields_ == 0) return;
    log::info("{}: removed a spreadsheet's quotes from {} fields", input_name(table.path),
              quoted_fields_);
  }

 private:
  bool by_spreadsheet_ = true;
  int64_t quoted_fields_ = 0;
};

size_t find_column(const std::string& column, const std::vector<std::string>& header,
                   const Location& where) {
  if (const auto number = column_number(column)) {
    if (*number == 0) throw InputError({where.file}, "columns are numbered from 1");
    return *number - 1;
  }
  const auto matches = [&](const std::string& field) {
    return strcasecmp(normalize(unquote(field).value_or(field)).c_str(),
                      normalize(column).c_str()) == 0;
  };
  const auto count = std::ranges::count_if(header, matches);
  if (count != 1) {
    throw InputError(where, fmt::format("{} column is named \"{}\"; between its tabs the header "
                                        "has \"{:.60}\"",
                                        count == 0 ? "no" : "more than one", column,
                                        fmt::join(header, "\", \"")));
  }
  return std::ranges::find_if(header, matches) - header.begin();
}

/// Gives each row's two fields, still quoted, and returns the first row's line.
int64_t read_rows(const TableFile& table, const TakePair& take) {
  LineReader reader(table.path);
  const auto here = [&] { return Location{reader.name(), reader.line_number()}; };
  std::string row;
  std::vector<std::string> header;
  while (table.header && header.empty() && reader.next(row)) {
    if (!is_blank(row)) header = split_fields(row);
  }
  const size_t source = find_column(table.source_column, header, here());
  const size_t target = find_column(table.target_column, header, here());
  const size_t needed = std::max(source, target) + 1;

  const int64_t first_line = reader.line_number() + 1;
  size_t width = header.size();
  int64_t blank_rows = 0;  // Those at the end are not pairs.
  while (reader.next(row)) {
    if (is_blank(row)) {
      ++blank_rows;
      continue;
    }
    const std::vector<std::string> fields = split_fields(row);
    if (fields.size() < needed) {
      throw InputError(here(), fmt::format("the row has {} of the {} tab-separated fields needed",
                                           fields.size(), needed));
    }
    if (width == 0) width = fields.size();
    if (fields.size() > width && !std::all_of(fields.begin() + width, fields.end(), text::is_blank)) {
      throw InputError(here(), fmt::format("the row has {} fields but the first has {}; is there "
                                           "a tab inside a sentence?",
                                           fields.size(), width));
    }
    for (; blank_rows > 0; --blank_rows) take("", "");
    take(fields[source], fields[target]);
  }
  return first_line;
}

}  // namespace

std::optional<size_t> column_number(std::string_view column) {
  size_t number = 0;
  const char* const begin = column.data();
  const auto [stop, error] = std::from_chars(begin, begin + column.size(), number);
  if (error != std::errc() || stop != begin + column.size()) return std::nullopt;
  return number;
}

int64_t stream_table(const TableFile& table, const TakePair& take) {
  std::error_code missing;
  const bool piped = !std::filesystem::is_regular_file(table.path, missing);
  std::vector<std::pair<std::string, std::string>> held;
  Quoting quoting;
  const int64_t first_line =
      read_rows(table, [&](std::string_view source, std::string_view target) {
        quoting.look_at(source);
        quoting.look_at(target);
        if (piped) held.emplace_back(source, target);
      });
  quoting.announce(table);
  const auto give = [&](std::string_view source, std::string_view target) {
    take(quoting.text_of(source), quoting.text_of(target));
  };
  for (const auto& [source, target] : held) give(source, target);
  return piped ? first_line : read_rows(table, give);
}

}  // namespace attnlab::text
