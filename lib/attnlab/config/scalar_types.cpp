#include <attnlab/config/scalar_types.h>
#include <attnlab/config/values.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace attnlab::config {
namespace {

template <typename Number>
ScalarType<Number> type_within(const Range& range) {
  constexpr bool whole = std::is_integral_v<Number>;
  const std::string allowed = describe(range);
  const auto parse = [range](const Node& node) {
    std::optional<Number> value;
    if constexpr (whole) {
      value = parse_integer(node.text);
    } else {
      value = parse_number(node.text);
    }
    return value && contains(range, static_cast<double>(*value)) ? value : std::nullopt;
  };
  const auto hint = [](const std::string& text) -> std::string {
    if (text.find(',') == std::string::npos) return "";
    return whole ? "; write a number without commas, and a list in [brackets]"
                 : "; write a number with a point, not a comma, and a list in [brackets]";
  };
  return {
      whole ? "integer" : "number", allowed,
      fmt::format("a {}number{}{}", whole ? "whole " : "", allowed.empty() ? "" : ", ", allowed),
      parse, hint};
}

}  // namespace

ScalarType<int64_t> integer_type(const Range& range) { return type_within<int64_t>(range); }

ScalarType<double> number_type(const Range& range) { return type_within<double>(range); }

ScalarType<bool> flag_type() {
  return {"flag", "", "true or false", [](const Node& given) { return parse_flag(given.text); }};
}

ScalarType<std::string> text_type() {
  return {"text", "", "text", [](const Node& node) { return std::optional(node.text); }, {}, true};
}

ScalarType<std::filesystem::path> path_type() {
  return {"path",
          "",
          "a path",
          [](const Node& node) {
            return node.text.empty() ? std::nullopt : std::optional(parse_path(node));
          },
          {},
          true};
}

ScalarType<std::string> name_type(const std::vector<std::string>& names,
                                  const std::map<std::string, std::string>& aliases) {
  const auto parse = [&](const Node& given) -> std::optional<std::string> {
    const std::string lowered = lowercase(given.text);
    for (const std::string& option : names) {
      if (lowercase(option) == lowered) return option;
    }
    for (const auto& [alias, option] : aliases) {
      if (lowercase(alias) == lowered && std::ranges::count(names, option) > 0) return option;
    }
    return std::nullopt;
  };
  const auto hint = [&](const std::string& given) {
    const std::optional<std::string> meant = nearest(given, names);
    return meant ? fmt::format("; did you mean \"{}\"?", *meant) : "";
  };
  const std::string allowed = fmt::format("{}", fmt::join(names, ", "));
  return {"name", allowed, "one of " + allowed, parse, hint};
}

}  // namespace attnlab::config
