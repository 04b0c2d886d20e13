#include <attnlab/text/appearance.h>
#include <attnlab/text/unicode.h>

#include <algorithm>
#include <array>
#include <utility>

namespace attnlab::text {
namespace {

bool holds(std::string_view line, std::string_view part) {
  return line.find(part) != std::string_view::npos;
}

bool is_markup(std::string_view line) {
  // "<unk> or <unk>" is a sentence.
  return line.starts_with('<') && line.ends_with('>') &&
         (holds(line, "</") || holds(line, "=") || line == "<p>");
}

bool is_json(std::string_view line) { return line.starts_with("{\"") && holds(line, "}"); }
bool has_tab(std::string_view line) { return holds(line, "\t"); }
bool has_bars(std::string_view line) { return holds(line, " ||| "); }

}  // namespace

std::optional<std::string> not_sentences(std::span<const std::string> lines) {
  using Kind = std::pair<bool (*)(std::string_view), const char*>;
  constexpr std::array<Kind, 4> kinds{{
      {is_markup, "most lines are SGML or XML markup, which is read as text; give the format"},
      {is_json, "most lines are JSON, which is read as text; give the format"},
      {has_tab, "most lines have tabs, but each is read as one sentence; choose a column"},
      {has_bars, "most lines have columns between \"|||\", but each is read as one sentence"},
  }};
  const auto written = std::ssize(lines) - std::ranges::count_if(lines, is_blank);
  for (const Kind& kind : kinds) {
    const auto passed = std::ranges::count_if(lines, [&](std::string_view line) {
      return kind.first(line.substr(std::min(line.find_first_not_of(" \t"), line.size())));
    });
    if (2 * passed > written) return kind.second;
  }
  return std::nullopt;
}

}  // namespace attnlab::text
