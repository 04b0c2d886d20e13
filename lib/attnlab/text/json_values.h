#pragma once

#include <attnlab/text/formats.h>

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace attnlab::text {

using Json = nlohmann::ordered_json;

/// Walks a JSON file, and parses only the values that are asked for, one at a time.
class JsonValues {
 public:
  explicit JsonValues(const RecordFile& file) : scanner_(file) {}

  /// Moves to the next value or closing bracket, and returns its first byte; 0 at the end.
  char peek();

  /// The first byte, other than white space, from `start` bytes further on; 0 at the end.
  char peek_from(size_t start);

  /// The size of the value here, or Scanner::npos if that is over `most`.
  size_t size(size_t most = Scanner::npos);

  /// The value here, which has that size. Python's NaN and Infinity become null.
  Json parse(size_t size);

  /// Parses the value here, and moves past it.
  Json take();

  void drop(size_t size) { scanner_.drop(size); }

  const Location& where() const { return scanner_.where(); }

  [[noreturn]] void fail(const std::string& cause) const { throw InputError(where(), cause); }

 private:
  Scanner scanner_;
};

/// The dotted paths of the texts and numbers in `record`.
Columns keys_of(const Json& record);

/// Null if there is none. A key may have dots of its own, and a list's items count from 1.
const Json* value_at(const Json& record, std::string_view path);

}  // namespace attnlab::text
