#include <attnlab/text/lines.h>
#include <attnlab/text/links.h>
#include <attnlab/text/unicode.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace attnlab::text {
namespace {

/// Of a sentence or a word.
constexpr int64_t largest_number = 10'000'000;

std::optional<int64_t> whole_number(std::string_view text) {
  int64_t number = -1;
  const char* const begin = text.data();
  const auto [stop, error] = std::from_chars(begin, begin + text.size(), number);
  const bool whole = error == std::errc() && stop == begin + text.size();
  return whole && number >= 0 && number <= largest_number ? std::optional(number) : std::nullopt;
}

/// A link that is given as both is sure.
void add_link(Links& links, Link link, int64_t first, Certainty certainty, const Location& where) {
  if (std::min(link.source, link.target) < first) {
    throw InputError(where, "there is a word 0, so the links are not counted from 1");
  }
  Certainty& known =
      links.try_emplace({link.source - first, link.target - first}, certainty).first->second;
  known = std::min(known, certainty);
}

std::vector<Links> from_rows(const std::vector<std::string>& rows, int64_t first, Location where) {
  std::vector<Links> sentences;
  for (const std::string& row : rows) {
    ++where.line;
    std::vector<std::string_view> words = words_of(row);
    if (words.empty()) continue;
    words.resize(4);
    const int64_t sentence = whole_number(words[0]).value_or(0);
    const auto source = whole_number(words[1]);
    const auto target = whole_number(words[2]);
    const std::string_view kind = words[3];
    if (sentence == 0 || !source || !target || (!kind.empty() && kind != "S" && kind != "P")) {
      throw InputError(where,
                       "expected a sentence's number from 1, two words' numbers, and S or P");
    }
    sentences.resize(std::max<size_t>(sentences.size(), sentence));
    if (std::min(*source, *target) < first) continue;
    add_link(sentences[sentence - 1], {*source, *target}, first,
             kind == "P" ? Certainty::possible : Certainty::sure, where);
  }
  return sentences;
}

/// Few sentences leave both first words without a link.
bool seem_to_count_from_one(const std::vector<Links>& sentences) {
  constexpr size_t enough_links = 20;
  size_t count = 0;
  for (const Links& links : sentences) {
    for (const auto& [link, certainty] : links) {
      if (link.source == 0 || link.target == 0) return false;
      ++count;
    }
  }
  return count >= enough_links;
}

bool lie_within(const Links& links, int64_t sources, int64_t targets) {
  return std::ranges::all_of(links, [&](const auto& entry) {
    return entry.first.source < sources && entry.first.target < targets;
  });
}

}  // namespace

Links parse_links(std::string_view line, int64_t first, const Location& where) {
  Links links;
  for (const std::string_view word : words_of(line)) {
    const size_t mark = word.find_first_of("-p?");
    const auto source = whole_number(word.substr(0, mark));
    const auto target = whole_number(mark == std::string::npos ? "" : word.substr(mark + 1));
    if (!source || !target) {
      throw InputError(where, fmt::format("\"{:.40}\" is not a link such as 3-4 or 3p4", word));
    }
    add_link(links, {*source, *target}, first,
             word[mark] == '-' ? Certainty::sure : Certainty::possible, where);
  }
  return links;
}

std::string links_line(const Links& links) {
  std::string line;
  for (const auto& [link, certainty] : links) {
    line += fmt::format("{}{}{}{}", line.empty() ? "" : " ", link.source,
                        certainty == Certainty::sure ? '-' : 'p', link.target);
  }
  return line;
}

Links reversed(const Links& links) {
  Links result;
  for (const auto& [link, certainty] : links) result[{link.target, link.source}] = certainty;
  return result;
}

std::vector<std::string> read_links(const LinkFile& file, size_t least_rows,
                                    std::string_view setting) {
  std::vector<std::string> lines = read_lines(file.path);
  Location where{input_name(file.path)};
  const auto written = std::ranges::find_if_not(lines, is_blank);
  std::vector<Links> sentences;
  if (written != lines.end() && whole_number(words_of(*written).front())) {
    sentences = from_rows(lines, file.first.value_or(1), where);
    sentences.resize(std::max(sentences.size(), least_rows));
  } else {
    for (const std::string& line : lines) {
      ++where.line;
      sentences.push_back(parse_links(line, file.first.value_or(0), where));
    }
    if (!file.first && seem_to_count_from_one(sentences)) {
      throw InputError({where.file},
                       fmt::format("no link has a word 0, so the words seem to be counted from 1; "
                                   "set {} to 1 if they are, or else to 0",
                                   setting));
    }
  }
  lines.clear();
  for (const Links& links : sentences) {
    lines.push_back(links_line(file.target_first ? reversed(links) : links));
  }
  return lines;
}

void require_within(const LinkFile& file, std::span<const std::string> lines,
                    std::span<const std::string> sources, std::span<const std::string> targets) {
  std::string fault;
  bool fit_reversed = true;
  for (size_t pair = 0; pair < lines.size(); ++pair) {
    const Links links = parse_links(lines[pair]);
    const int64_t source_words = std::ssize(words_of(sources[pair]));
    const int64_t target_words = std::ssize(words_of(targets[pair]));
    fit_reversed = fit_reversed && lie_within(reversed(links), source_words, target_words);
    if (!fault.empty() || lie_within(links, source_words, target_words)) continue;
    fault = fmt::format("a link of sentence {} lies past its {} and {} words", pair + 1,
                        source_words, target_words);
  }
  if (fault.empty()) return;
  throw InputError(
      {input_name(file.path)},
      fit_reversed
          ? fmt::format("{}, but all fit with their sides exchanged; set links_reversed: {}", fault,
                        !file.target_first)
          : fault +
                "; links_from is the first word's number, and links_reversed says that the "
                "target comes first");
}

}  // namespace attnlab::text
