#include <attnlab/text/formats.h>
#include <attnlab/text/json_values.h>
#include <attnlab/text/lines.h>
#include <attnlab/text/table_layout.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>

namespace attnlab::text {
namespace {

constexpr const char* pandas_advice =
    R"(save a record for each pair, as pandas does with to_json(orient="records"))";

bool is_key(const std::string& column) { return !is_auto(column) && !column_number(column); }

bool has_text_at(const Json& record, const std::string& path) {
  const Json* const value = value_at(record, path);
  return value != nullptr && !value->is_structured();
}

bool has_list_of_records(const Json& value) {
  if (value.is_array()) return !value.empty() && value.front().is_structured();
  return value.is_object() && std::ranges::any_of(value, has_list_of_records);
}

/// As {"en": {"0": ...}, "de": ...}, {"0": {...}, "1": ...} and {"en": [...], "de": [...]} do.
bool has_only_collections(const Json& object) {
  return object.size() > 1 && std::ranges::all_of(object, [&](const Json& value) {
           return value.is_structured() &&
                  (value.is_array() || column_number(object.begin().key()) ||
                   (!value.empty() && column_number(value.begin().key())));
         });
}

std::string quoted_keys(Columns keys) {
  keys.resize(std::min<size_t>(keys.size(), 20));
  return fmt::format(R"("{:.60}")", fmt::join(keys, "\", \""));
}

/// The records follow one another, or are a list, which may lie within one enclosing object.
class JsonColumns : public ColumnReader {
 public:
  JsonColumns(const RecordFile& file, const Columns& wanted)
      : values_(file), wanted_(wanted), paths_(wanted) {
    if (values_.peek() == '{' && is_enclosing()) {
      values_.drop(1);
      enclosing_.emplace_back();
    } else if (values_.peek() == '[') {
      // Lines of lists start with a bracket too, and then a string or a number.
      in_list_ = std::string_view("{[]").find(values_.peek_from(1)) != std::string_view::npos;
      if (in_list_) values_.drop(1);
    }
  }

  bool next(Columns& columns) override {
    if (ahead_.empty() && !read_record()) return false;
    if (line_ == 0) choose_paths();
    for (size_t index = 0; index < paths_.size(); ++index) {
      columns[index] = text_at(ahead_.front(), paths_[index]);
    }
    line_ = ahead_.front().line;
    ahead_.pop_front();
    return true;
  }

  int64_t line() const override { return line_; }
  Columns names() const override { return paths_; }

 private:
  struct Record {
    Json value;
    int64_t line;
  };

  /// Onto the end of `ahead_`.
  bool read_record() {
    if (in_list_ && values_.peek() == ']') {
      in_list_ = false;
      values_.drop(1);
    }
    if (!in_list_ && !enclosing_.empty()) find_list();
    const char first = values_.peek();
    if (first == 0) {
      if (in_list_) values_.fail("the JSON list does not end; is the file truncated?");
      return false;
    }
    if (first != '{' && first != '[') {
      values_.fail(R"(expected a JSON object, as in {"source": "..."})");
    }
    const size_t size = values_.size();
    ahead_.emplace_back(with_names(values_.parse(size)), values_.where().line);
    values_.drop(size);
    return true;
  }

  /// Whether the first object is the whole file, and is not itself a record.
  bool is_enclosing() {
    constexpr size_t small = size_t{1} << 16U;
    const size_t size = values_.size(max_line_bytes - small);
    if (size == Scanner::npos) return true;
    if (size < small) {
      const Json object = values_.parse(size);
      const auto is_there = [&](const std::string& column) { return has_text_at(object, column); };
      if (std::ranges::any_of(wanted_, is_there)) return false;
      if (!has_list_of_records(object) && !has_only_collections(object)) return false;
    }
    return values_.peek_from(size) == 0;
  }

  /// Moves into the next list that has the wanted columns, or else past the enclosing object.
  void find_list() {
    while (!enclosing_.empty()) {
      if (values_.peek() == '}') {
        values_.drop(1);
        enclosing_.pop_back();
        continue;
      }
      const Json key = values_.take();
      if (!key.is_string()) values_.fail("expected a JSON key in quotation marks");
      const std::string path = enclosing_.back() + key.get<std::string>();
      // So many numbers as keys are the labels of rows, and no list is worth waiting for.
      if (list_.empty() && column_number(key.get<std::string>()) && ++numbered_keys_ > 10'000)
        refuse_shape();
      const char first = values_.peek();
      if (path == "columns" || path == "schema") {
        note_columns(values_.take());
      } else if (first == '{') {
        if (enclosing_.size() == 100) values_.fail("the JSON nests deeper than the limit of 100");
        values_.drop(1);
        enclosing_.push_back(path + '.');
      } else if (first != '[') {
        values_.drop(values_.size());
      } else if (enter_list(path)) {
        return;
      }
    }
    if (list_.empty()) refuse_shape();
  }

  /// pandas' orient="split" names the columns once, and gives each row as a list.
  void note_columns(const Json& names) {
    if (!names.is_array()) return;
    for (const Json& name : names) {
      column_names_.push_back(name.is_string() ? name.get<std::string>() : name.dump());
    }
  }

  Json with_names(Json record) const {
    if (!record.is_array() || column_names_.empty() || record.size() != column_names_.size()) {
      return record;
    }
    Json named;
    for (size_t place = 0; place < record.size(); ++place) {
      named[column_names_[place]] = std::move(record[place]);
    }
    return named;
  }

  /// Or moves past it, if it does not have the wanted columns.
  bool enter_list(const std::string& path) {
    values_.drop(1);
    if (values_.peek() == '{' || values_.peek() == '[') {
      const Json record = with_names(values_.parse(values_.size()));
      Columns paths = wanted_;
      for (std::string& column : paths) {
        if (column.starts_with(path + '.')) column.erase(0, path.size() + 1);
      }
      in_list_ = std::ranges::all_of(paths, [&](const std::string& column) {
        return !is_key(column) || has_text_at(record, column);
      });
      if (in_list_ && !list_.empty()) {
        values_.fail(fmt::format(R"(both "{0}" and "{1}" are lists of records; choose one in the )"
                                 R"(columns' names, as in "{0}.{2}")",
                                 list_, path, paths_.front()));
      }
      if (in_list_) {
        list_ = path;
        paths_ = paths;
        return true;
      }
      for (const std::string& key : keys_of(record)) {
        if (other_keys_.size() < 20) other_keys_.push_back(fmt::format("{}.{}", path, key));
      }
    }
    while (values_.peek() != ']') values_.drop(values_.size());
    values_.drop(1);
    return false;
  }

  [[noreturn]] void refuse_shape() const {
    throw InputError(
        {values_.where().file},
        other_keys_.empty()
            ? fmt::format("the JSON is one object, and has no list of records; {}", pandas_advice)
            : fmt::format("no list of records has {}; the columns are {}",
                          fmt::join(wanted_, " and "), quoted_keys(other_keys_)));
  }

  void choose_paths() {
    const Record& first = ahead_.front();
    const Json& record = first.value;
    const Columns keys = keys_of(record);
    // Each number of a long list is a key too.
    constexpr size_t most_cells = 100'000;
    while (std::ranges::any_of(paths_, is_auto) && ahead_.size() < sampled_rows &&
           ahead_.size() * keys.size() < most_cells && values_.peek() != ']' && read_record()) {
    }
    TableSample sample{
        {values_.where().file, first.line}, record.is_array() ? Columns() : keys, {}};
    for (const Record& one : ahead_) {
      Columns& row = sample.rows.emplace_back();
      for (const std::string& key : keys) {
        row.push_back(has_text_at(one.value, key) ? text_at(one, key) : "");
      }
    }
    const auto place_of = [&](const std::string& column) -> size_t {
      // Keys have no order, so numbers are taken only where there are just two.
      const size_t number = column_number(column).value_or(0);
      if (number > 0 && number <= 2 && value_at(record, column) == nullptr &&
          (keys.size() == 2 || (keys.size() == 1 && paths_.size() == 1))) {
        return std::min(number, keys.size()) - 1;
      }
      text_at(first, column);
      return std::ranges::find(keys, column) - keys.begin();
    };
    const std::vector<size_t> places = place_columns(paths_, sample, place_of);
    for (size_t index = 0; index < places.size(); ++index) {
      if (places[index] < keys.size()) paths_[index] = keys[places[index]];
    }
  }

  std::string text_at(const Record& record, const std::string& path) const {
    const Json* const value = value_at(record.value, path);
    if (value == nullptr || value->is_structured()) {
      throw InputError({values_.where().file, record.line},
                       fmt::format(R"(the record has no text at "{}"; its columns are {})", path,
                                   quoted_keys(keys_of(record.value))));
    }
    if (value->is_null()) return "";
    return value->is_string() ? on_one_line(value->get_ref<const std::string&>()) : value->dump();
  }

  JsonValues values_;
  std::deque<Record> ahead_;  ///< Read, but not yet given.
  Columns wanted_;
  Columns paths_;      ///< Of `wanted_`, within a record.
  Columns enclosing_;  ///< The paths of the objects that are open, each with a last dot.
  std::string list_;   ///< The path of the list of records in them.
  Columns column_names_;
  Columns other_keys_;  ///< For a message.
  bool in_list_ = false;
  int64_t numbered_keys_ = 0;
  int64_t line_ = 0;
};

}  // namespace

std::unique_ptr<ColumnReader> read_json(const RecordFile& file, const Columns& wanted) {
  return std::make_unique<JsonColumns>(file, wanted);
}

}  // namespace attnlab::text
