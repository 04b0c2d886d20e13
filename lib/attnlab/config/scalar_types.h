#pragma once

#include <attnlab/config/node.h>
#include <attnlab/config/section.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace attnlab::config {

/// How to read one kind of scalar.
template <typename Value>
struct ScalarType {
  std::string name;      ///< For the reference: "integer".
  std::string allowed;   ///< For the reference: "at least 1".
  std::string expected;  ///< For a message: "a whole number, at least 1".
  std::function<std::optional<Value>(const Node&)> parse;
  std::function<std::string(const std::string&)> hint = {};
  bool takes_any_text = false;
};

ScalarType<int64_t> integer_type(const Range& range);
ScalarType<double> number_type(const Range& range);
ScalarType<bool> flag_type();
ScalarType<std::string> text_type();
ScalarType<std::filesystem::path> path_type();

/// The result refers to both arguments.
ScalarType<std::string> name_type(const std::vector<std::string>& names,
                                  const std::map<std::string, std::string>& aliases);

}  // namespace attnlab::config
