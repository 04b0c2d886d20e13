#include <attnlab/text/formats.h>
#include <attnlab/text/rows.h>
#include <attnlab/text/unicode.h>

#include <algorithm>
#include <map>

namespace attnlab::text {
namespace {

using Fields = std::vector<std::string>;

constexpr size_t sampled_lines = 100;
constexpr size_t most_lines_in_a_row = 200;

Fields split_at_tabs(std::string_view row) {
  Fields fields;
  for (size_t start = 0; start <= row.size();) {
    const size_t end = std::min(row.find('\t', start), row.size());
    const std::string_view field = row.substr(start, end - start);
    fields.emplace_back(field.substr(0, field.find_last_not_of(' ') + 1));
    start = end + 1;
  }
  return fields;
}

Fields split_at_bars(std::string_view row) {
  constexpr std::string_view bars = "|||";
  Fields fields;
  for (size_t start = 0; start <= row.size();) {
    const size_t end = std::min(row.find(bars, start), row.size());
    fields.push_back(on_one_line('\n' + std::string(row.substr(start, end - start))));
    start = end + bars.size();
  }
  return fields;
}

struct Evidence {
  size_t width = 1;    ///< The most common number of fields, if any is over 1.
  int64_t weight = 0;  ///< The rows of that width, less where it looks like punctuation.
};

Evidence weigh(const std::deque<std::string>& lines, char separator, bool quoting) {
  std::map<size_t, int64_t> weights;
  size_t width = 1;
  bool quoted = false;
  bool spaced = false;
  for (const std::string& line : lines) {
    for (size_t at = 0; at < line.size(); ++at) {
      quoted = quoted != (quoting && line[at] == '"');
      if (quoted || line[at] != separator) continue;
      ++width;
      spaced = spaced || line[at + 1] == ' ';
    }
    if (quoted) continue;
    if (width > 1) weights[width] += spaced && quoting ? 1 : 4;
    width = 1;
    spaced = false;
  }
  Evidence best;
  for (const auto& [fields, weight] : weights) {
    if (weight >= best.weight) best = {fields, weight};
  }
  return best;
}

}  // namespace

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

RowReader::RowReader(const RecordFile& file)
    : lines_(file.path, file.encoding), where_{lines_.name()}, format_(file.format) {
  peek(sampled_lines);
  if (format_ == Format::csv) choose_separator(file.delimiter);
  usual_width_ =
      format_ == Format::bars ? 2 : weigh(ahead_, separator_, format_ == Format::csv).width;
}

void RowReader::choose_separator(std::string stated) {
  if (!ahead_.empty() && ahead_.front().starts_with("sep=") && ahead_.front().size() == 5) {
    stated = ahead_.front().back();  // Excel's hint.
    ahead_.pop_front();
  }
  const auto weight = [this](char separator) { return weigh(ahead_, separator, true).weight; };
  separator_ = std::ranges::max(stated.empty() ? ",;\t" : stated, {}, weight);
  // Bars also lie within fields, so they count only where no other separator is in every row.
  if (stated.empty() && weight('|') > 4 * weight(separator_)) separator_ = '|';
}

std::string RowReader::separator_name() const {
  if (format_ == Format::bars) return "\"|||\"";
  if (separator_ == ',') return "comma";
  if (separator_ == ';') return "semicolon";
  return separator_ == '\t' ? "tab" : fmt::format("\"{}\"", separator_);
}

const std::string* RowReader::peek(size_t index) {
  for (std::string line; ahead_.size() <= index && lines_.next(line);) {
    ahead_.push_back(std::move(line));
  }
  return index < ahead_.size() ? &ahead_[index] : nullptr;
}

bool RowReader::next(Fields& fields) {
  if (peek(0) == nullptr) return false;
  where_.line = lines_.line_number() - std::ssize(ahead_) + 1;
  size_t used = 1;
  if (format_ == Format::bars) {
    fields = split_at_bars(ahead_.front());
  } else {
    used = format_ == Format::csv ? split_csv(fields) : split_tsv(fields);
  }
  for (; used > 0; --used) ahead_.pop_front();
  return true;
}

/// A cell with line breaks is quoted over several lines. They are joined only if that gives a row
/// of the usual width, which lines that are rows by themselves never do.
size_t RowReader::split_tsv(Fields& fields) {
  const auto is_open = [](const std::string& field) { return unquote(field + '"').has_value(); };
  fields = split_at_tabs(ahead_.front());
  if (!is_open(fields.back())) return 1;
  Fields row = fields;
  size_t used = 1;
  for (; is_open(row.back()); ++used) {
    if (used == most_lines_in_a_row || peek(used) == nullptr) return 1;
    const Fields more = split_at_tabs(ahead_[used]);
    row.back() = on_one_line(row.back() + '\n' + more.front());
    if (!unquote(row.back()) && (more.size() > 1 || !is_open(row.back()))) return 1;
    row.insert(row.end(), more.begin() + 1, more.end());
  }
  if (row.size() != usual_width_) return 1;
  fields = std::move(row);
  return used;
}

size_t RowReader::split_csv(Fields& fields) {
  fields.clear();
  size_t used = 1;
  std::string_view rest = ahead_.front();
  const auto take_quoted = [&](std::string& text) {
    for (rest.remove_prefix(1); true; rest.remove_prefix(1)) {
      size_t quote = 0;
      for (; (quote = rest.find('"')) == std::string_view::npos; rest = ahead_[used++]) {
        if (used == most_lines_in_a_row || peek(used) == nullptr) {
          throw InputError(where_, fmt::format("a quoted field does not end within {} lines; is "
                                               "its last quotation mark missing?",
                                               most_lines_in_a_row));
        }
        text.append(rest).append("\n");
      }
      text += rest.substr(0, quote);
      rest.remove_prefix(quote + 1);
      if (!rest.starts_with('"')) return;
      text += '"';
    }
  };
  while (true) {
    std::string text;
    // People type a space after the separator, also before a quoted field.
    while (separator_ != ' ' && rest.starts_with(' ')) rest.remove_prefix(1);
    const bool quoted = rest.starts_with('"');
    if (quoted) take_quoted(text);
    const std::string_view bare = rest.substr(0, rest.find(separator_));
    if (quoted && !is_blank(bare)) {
      throw InputError(where_, fmt::format("text follows a closing quotation mark, where a {} was "
                                           "expected; double each such mark inside a field",
                                           separator_name()));
    }
    fields.push_back(on_one_line(quoted ? text : bare));
    if (bare.size() == rest.size()) return used;
    rest.remove_prefix(bare.size() + 1);
  }
}

}  // namespace attnlab::text
