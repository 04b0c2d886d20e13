#include <attnlab/text/appearance.h>
#include <attnlab/text/formats.h>
#include <attnlab/text/headings.h>
#include <attnlab/text/unicode.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>
#include <vector>

namespace attnlab::text {
namespace {

using Views = std::vector<std::string_view>;

bool holds(std::string_view line, std::string_view part) {
  return line.find(part) != std::string_view::npos;
}

bool opens_any(std::string_view line, const Views& tags) {
  const std::string_view tag = line.substr(0, line.find_first_of(" >"));
  return std::ranges::any_of(
      tags, [&](std::string_view one) { return same_name(std::string(tag), std::string(one)); });
}

/// Of a corpus. Other tags, as in HTML or in a logical form, are part of their sentence.
bool is_markup(std::string_view line) {
  if (!line.starts_with('<') || !line.ends_with('>')) return false;
  const bool is_one_tag = line.rfind('<') == 0;
  if (is_one_tag) return line.starts_with("</") || holds(line, "=") || line == "<p>";
  return holds(line, "</") && opens_any(line, {"<seg", "<s", "<tu", "<tuv", "<trans-unit"});
}

bool is_json(std::string_view line) {
  return ((line.starts_with("{\"") || line.starts_with("[{\"")) && holds(line, "}")) ||
         (line.starts_with('"') && holds(line, "\": ")) || line == "{" || line == "},";
}

bool has_tab(std::string_view line) { return holds(line, "\t"); }
bool has_bars(std::string_view line) { return holds(line, " ||| "); }

/// As in a CSV file, below any header: "7,...", "8,...".
bool are_numbered(const Views& lines) {
  const auto number = [&](size_t index) {
    const size_t end = lines[index].find_first_of(",;");
    return end == std::string_view::npos ? std::nullopt
                                         : column_number(lines[index].substr(0, end));
  };
  size_t steps = 0;
  for (size_t index = 1; index < lines.size(); ++index) {
    const auto before = number(index - 1);
    steps += before && number(index) == *before + 1 ? 1 : 0;
  }
  return steps > 1 && 2 * steps >= lines.size();
}

/// "en,de" above lines with a comma, or one column's name above sentences.
bool has_heading(const Views& lines) {
  const std::string_view first = lines.front();
  if (lines.size() < 3 || words_of(first).size() > 1) return false;
  const auto mostly = [&](const auto& test) {
    return 2 * std::count_if(lines.begin() + 1, lines.end(), test) >= std::ssize(lines);
  };
  if (const size_t cut = first.find_first_of(",;"); cut != std::string_view::npos) {
    return (cut == 0 || heading_of(first.substr(0, cut)) != Heading::unknown) &&
           heading_of(first.substr(first.rfind(first[cut]) + 1)) != Heading::unknown &&
           mostly([&](std::string_view line) { return holds(line, first.substr(cut, 1)); });
  }
  if (!mostly([](std::string_view line) { return words_of(line).size() > 2; })) return false;
  // Most languages' codes are also words. pandas calls a column without a name 0.
  constexpr std::array<std::string_view, 12> short_names{"en", "de", "fr",  "es",  "pt",  "nl",
                                                         "ru", "zh", "src", "tgt", "ref", "0"};
  if (first.size() <= 3) return std::ranges::count(short_names, first) > 0;
  // Punctuation makes a sentence of any word, and "Summary" may well be a document's title.
  const Heading heading = heading_of(first);
  const bool is_title = (heading == Heading::given || heading == Heading::derived) &&
                        std::isupper(static_cast<unsigned char>(first.front())) != 0;
  return heading != Heading::unknown && !is_title &&
         std::isalnum(static_cast<unsigned char>(first.back())) != 0;
}

}  // namespace

std::optional<std::string> not_sentences(std::span<const std::string> lines) {
  using Kind = std::pair<bool (*)(std::string_view), const char*>;
  constexpr std::array<Kind, 4> kinds{{
      {is_markup, "most lines are SGML or XML markup"},
      {is_json, "most lines are JSON"},
      {has_tab, "most lines have tabs between columns"},
      {has_bars, "most lines have columns between \"|||\""},
  }};
  Views written;
  for (std::string_view line : lines) {
    if (is_blank(line)) continue;
    line.remove_prefix(line.find_first_not_of(" \t"));
    written.push_back(line.substr(0, line.find_last_not_of(" \t\r") + 1));
  }
  if (written.empty()) return std::nullopt;
  if (opens_any(written.front(), {"<?xml", "<tmx", "<xliff", "<dataset", "<mteval", "<srcset",
                                  "<refset", "<tstset"})) {
    return "the text is SGML or XML markup";
  }
  for (const Kind& kind : kinds) {
    const auto passed = std::ranges::count_if(written, kind.first);
    if (2 * passed > std::ssize(written)) return kind.second;
  }
  if (are_numbered(written)) return "most lines start with a column of row numbers";
  if (has_heading(written)) return "the first line is a header";
  return std::nullopt;
}

}  // namespace attnlab::text
