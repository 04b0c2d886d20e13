#include <attnlab/base/edit_distance.h>
#include <attnlab/config/values.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>

namespace attnlab::config {
namespace {

std::string without_separators(std::string_view text) {
  std::string digits(text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text);
  if (!digits.starts_with('_')) std::erase(digits, '_');
  return digits;
}

}  // namespace

std::optional<int64_t> parse_integer(std::string_view text) {
  const std::string digits = without_separators(text);
  int64_t value = 0;
  const char* last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, value);
  if (error == std::errc() && end == last) return value;
  const std::optional<double> number = parse_number(text);
  if (!number || std::trunc(*number) != *number || std::abs(*number) >= 0x1p53) return std::nullopt;
  return static_cast<int64_t>(*number);
}

std::optional<double> parse_number(std::string_view text) {
  const std::string digits = without_separators(text);
  if (digits.empty() || digits.find_first_not_of("0123456789+-.eE") != std::string::npos) {
    return std::nullopt;
  }
  // Unlike strtod, it does not follow the locale.
  double value = 0;
  const char* last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, value);
  if (error != std::errc() || end != last) return std::nullopt;
  return value == 0 ? 0 : value;
}

std::optional<bool> parse_flag(std::string_view text) {
  const std::string word = lowercase(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return std::nullopt;
}

std::filesystem::path parse_path(const Node& scalar) {
  const char* home = std::getenv("HOME");
  const bool at_home = home != nullptr && scalar.text.starts_with("~/");
  const std::filesystem::path path =
      at_home ? std::filesystem::path(home + scalar.text.substr(1)) : scalar.folder / scalar.text;
  return path.lexically_normal();
}

std::filesystem::path existing_file(const Node& scalar) {
  std::filesystem::path file = parse_path(scalar);
  std::error_code error;
  if (!std::filesystem::exists(file, error)) {
    throw InputError(scalar.where, fmt::format("there is no file {}", file.string()));
  }
  return file;
}

Node to_node(int64_t value) { return {.kind = Node::Kind::scalar, .text = std::to_string(value)}; }

Node to_node(double value) {
  std::string text = fmt::format("{}", value);
  // YAML 1.1 takes 1e-09 for a string, and 1.0e-09 for a number.
  if (text.find('.') == std::string::npos) text.insert(std::min(text.find('e'), text.size()), ".0");
  return {.kind = Node::Kind::scalar, .text = text};
}

Node to_node(bool value) { return {.kind = Node::Kind::scalar, .text = value ? "true" : "false"}; }

Node to_node(const std::string& value) {
  return {.kind = Node::Kind::scalar, .text = value, .is_string = true};
}

Node to_node(const std::filesystem::path& value) { return to_node(value.string()); }

bool contains(const Range& range, double value) {
  return (range.excludes_low ? value > range.low : value >= range.low) &&
         (range.excludes_high ? value < range.high : value <= range.high);
}

std::string describe(const Range& range) {
  std::vector<std::string> bounds;
  if (std::isfinite(range.low)) {
    bounds.push_back(fmt::format("{} {}", range.excludes_low ? "above" : "at least", range.low));
  }
  if (std::isfinite(range.high)) {
    bounds.push_back(fmt::format("{} {}", range.excludes_high ? "below" : "at most", range.high));
  }
  return fmt::format("{}", fmt::join(bounds, " and "));
}

std::string lowercase(std::string_view text) {
  std::string lowered;
  for (const unsigned char letter : text) lowered += static_cast<char>(std::tolower(letter));
  return lowered;
}

std::optional<std::string> nearest(std::string_view word,
                                   const std::vector<std::string>& candidates) {
  const std::string lowered = lowercase(word);
  std::optional<std::string> best;
  size_t limit = std::clamp<size_t>(word.size() / 3, 1, 3) + 1;
  for (const std::string& candidate : candidates) {
    if (word.size() >= candidate.size() + limit) continue;
    const size_t distance = edit_distance<Swaps::yes>(lowered, lowercase(candidate));
    if (distance < limit) {
      limit = distance;
      best = candidate;
    }
  }
  return best;
}

}  // namespace attnlab::config
