#include <attnlab/text/json_values.h>
#include <attnlab/text/lines.h>

#include <algorithm>

namespace attnlab::text {
namespace {

constexpr int64_t deepest_record = 100;

bool is_json_space(std::string_view letter) { return letter.find_first_of(" \t\r\n") == 0; }

void list_keys(const Json& record, const std::string& path, Columns& keys) {
  if (!record.is_structured()) keys.push_back(path);
  for (auto item = record.begin(); record.is_structured() && item != record.end(); ++item) {
    const std::string key =
        record.is_array() ? fmt::to_string(item - record.begin() + 1) : item.key();
    list_keys(*item, path.empty() ? key : fmt::format("{}.{}", path, key), keys);
  }
}

std::string with_nulls(std::string_view text) {
  std::string result;
  bool in_string = false;
  while (!text.empty()) {
    size_t size = in_string && text.front() == '\\' ? 2 : 1;
    std::string_view part = text.substr(0, size);
    in_string = in_string != (part == "\"");
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (in_string || !text.starts_with(word)) continue;
      size = word.size();
      part = "null";
    }
    result += part;
    text.remove_prefix(std::min(size, text.size()));
  }
  return result;
}

}  // namespace

char JsonValues::peek() {
  while (true) {
    const std::string_view letter = scanner_.view(0, 1);
    if (letter.empty()) return 0;
    if (is_json_space(letter) || letter == "," || letter == ":") {
      scanner_.drop(1);
    } else if (letter == "\xEF" && scanner_.view(0, 3) == "\xEF\xBB\xBF") {
      scanner_.drop(3);
    } else {
      const char first = scanner_.view(0, 1).front();
      if (first == 0) require_utf8(scanner_.view(0, 1), where());
      return first;
    }
  }
}

char JsonValues::peek_from(size_t start) {
  while (is_json_space(scanner_.view(start, 1))) ++start;
  const std::string_view letter = scanner_.view(start, 1);
  return letter.empty() ? '\0' : letter.front();
}

size_t JsonValues::size(size_t most) {
  const bool bare = scanner_.view(0, 1).find_first_of("\"{[") != 0;
  size_t end = 0;
  int64_t depth = 0;
  bool in_string = false;
  do {
    end = bare ? scanner_.find_any(",]} \t\r\n", 1)
               : scanner_.find_any(in_string ? "\"\\\n" : "\"{}[]", end);
    if (end == Scanner::npos) fail("the JSON record does not end; is the file truncated?");
    if (bare) break;
    if (end > most) return Scanner::npos;
    const char letter = scanner_.view(end++, 1).front();
    if (letter == '\n') fail("a JSON string does not end on its line");
    if (letter == '\\') ++end;
    if (letter == '"') in_string = !in_string;
    if (letter == '{' || letter == '[') ++depth;
    if (letter == '}' || letter == ']') --depth;
    if (depth > deepest_record) fail("the JSON record nests deeper than the limit of 100");
  } while (depth > 0 || in_string);
  return end;
}

Json JsonValues::parse(size_t size) {
  const std::string_view text = scanner_.view(0, size);
  require_utf8(text, where());
  if (Json value = Json::parse(text, nullptr, false); !value.is_discarded()) return value;
  const std::string mended = with_nulls(text);
  try {
    return Json::parse(mended);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    Location fault = where();
    if (const auto* const syntax = dynamic_cast<const Json::parse_error*>(&error)) {
      fault.line += std::ranges::count(std::string_view(mended).substr(0, syntax->byte), '\n');
    }
    throw InputError(
        fault, fmt::format("the record is not JSON: {:.200}", cause.substr(cause.find(": ") + 2)));
  }
}

Json JsonValues::take() {
  const size_t bytes = size();
  Json value = parse(bytes);
  drop(bytes);
  return value;
}

Columns keys_of(const Json& record) {
  Columns keys;
  list_keys(record, "", keys);
  return keys;
}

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

}  // namespace attnlab::text
