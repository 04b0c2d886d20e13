#include <attnlab/text/formats.h>
#include <attnlab/text/lines.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace attnlab::text {
namespace {

using Json = nlohmann::ordered_json;

constexpr int64_t deepest_record = 100;

/// The dotted paths of the values in `record`.
void list_keys(const Json& record, const std::string& path, Columns& keys) {
  if (!record.is_structured()) keys.push_back(path);
  for (auto item = record.begin(); record.is_structured() && item != record.end(); ++item) {
    const std::string key =
        record.is_array() ? fmt::to_string(item - record.begin() + 1) : item.key();
    list_keys(*item, path.empty() ? key : fmt::format("{}.{}", path, key), keys);
  }
}

/// Null if there is none. A key may have dots of its own, and a list's items count from 1.
const Json* value_at(const Json& record, std::string_view path) {
  for (size_t end = path.size(); end != std::string_view::npos && end > 0;
       end = path.rfind('.', end - 1)) {
    const std::string_view key = path.substr(0, end);
    const Json* child = nullptr;
    if (const auto found = record.find(key); found != record.end()) child = &*found;
    if (const size_t item = column_number(key).value_or(0); record.is_array() && item > 0) {
      child = item <= record.size() ? &record[item - 1] : nullptr;
    }
    if (child != nullptr && end < path.size()) child = value_at(*child, path.substr(end + 1));
    if (child != nullptr) return child;
  }
  return nullptr;
}

/// Cuts the file at the ends of its records, and parses one at a time.
class JsonColumns : public ColumnReader {
 public:
  JsonColumns(const RecordFile& file, Columns wanted) : scanner_(file), paths_(std::move(wanted)) {
    if (skip_to_value() != '[') return;
    size_t inside = 1;
    while (is_space(scanner_.view(inside, 1))) ++inside;
    // Lines of lists start with a bracket too, and then a string or a number.
    in_array_ = scanner_.view(inside, 1).find_first_of("{[]") == 0;
    if (in_array_) scanner_.drop(1);
  }

  bool next(Columns& columns) override {
    if (in_array_ && skip_to_value() == ']') {
      in_array_ = false;
      scanner_.drop(1);
    }
    const char first = skip_to_value();
    if (scanner_.view(0, 1).empty()) {
      if (in_array_) fail("the JSON list does not end; is the file truncated?");
      return false;
    }
    if (first != '{' && first != '[') fail(R"(expected a JSON object, as in {"source": "..."})");
    const size_t size = record_size();
    const Json record = parse(scanner_.view(0, size));
    if (line_ == 0) name_numbered_columns(record);
    for (size_t index = 0; index < paths_.size(); ++index) {
      columns[index] = text_at(record, paths_[index]);
    }
    line_ = scanner_.where().line;
    scanner_.drop(size);
    return true;
  }

  int64_t line() const override { return line_; }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(scanner_.where(), cause);
  }

  static bool is_space(std::string_view letter) { return letter.find_first_of(" \t\r\n") == 0; }

  /// Returns the value's first byte, or 0 at the end.
  char skip_to_value() {
    while (true) {
      const std::string_view letter = scanner_.view(0, 1);
      if (letter.empty()) return 0;
      if (is_space(letter) || letter == ",") {
        scanner_.drop(1);
      } else if (letter == "\xEF" && scanner_.view(0, 3) == "\xEF\xBB\xBF") {
        scanner_.drop(3);
      } else {
        return scanner_.view(0, 1).front();
      }
    }
  }

  size_t record_size() {
    size_t size = 0;
    int64_t depth = 0;
    bool in_string = false;
    do {
      size = scanner_.find_any(in_string ? "\"\\\n" : "\"{}[]", size);
      if (size == Scanner::npos) fail("the JSON record does not end; is the file truncated?");
      const char letter = scanner_.view(size++, 1).front();
      if (letter == '\n') fail("a JSON string does not end on its line");
      if (letter == '\\') ++size;
      if (letter == '"') in_string = !in_string;
      if (letter == '{' || letter == '[') ++depth;
      if (letter == '}' || letter == ']') --depth;
      if (depth > deepest_record) fail("the JSON record nests deeper than the limit of 100");
    } while (depth > 0);
    return size;
  }

  Json parse(std::string_view text) const {
    require_utf8(text, scanner_.where());
    try {
      return Json::parse(text);
    } catch (const Json::exception& error) {
      const std::string_view cause = error.what();
      fail(fmt::format("the record is not JSON: {:.200}", cause.substr(cause.find(": ") + 2)));
    }
  }

  /// Keys have no order, so numbers are taken only where there are just two.
  void name_numbered_columns(const Json& record) {
    Columns keys;
    list_keys(record, "", keys);
    for (std::string& path : paths_) {
      const size_t number = column_number(path).value_or(0);
      if (number == 0 || value_at(record, path) != nullptr || number > 2 || keys.size() > 2)
        continue;
      if (keys.empty() || (keys.size() == 1 && paths_.size() > 1)) continue;
      path = keys[std::min(number, keys.size()) - 1];
      log::once(log::Level::info,
                fmt::format("{}: column {} is \"{}\"", scanner_.where().file, number, path));
    }
  }

  std::string text_at(const Json& record, const std::string& path) const {
    const Json* const value = value_at(record, path);
    if (value == nullptr || value->is_structured()) {
      Columns keys;
      list_keys(record, "", keys);
      keys.resize(std::min<size_t>(keys.size(), 20));
      fail(fmt::format(R"(the record has no text at "{}"; its columns are "{:.60}")", path,
                       fmt::join(keys, "\", \"")));
    }
    if (value->is_null()) return "";
    return value->is_string() ? on_one_line(value->get_ref<const std::string&>()) : value->dump();
  }

  Scanner scanner_;
  Columns paths_;
  bool in_array_ = false;
  int64_t line_ = 0;
};

}  // namespace

std::unique_ptr<ColumnReader> read_json(const RecordFile& file, const Columns& wanted) {
  return std::make_unique<JsonColumns>(file, wanted);
}

}  // namespace attnlab::text
