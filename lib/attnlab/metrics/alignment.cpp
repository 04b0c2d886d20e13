#include <attnlab/metrics/alignment.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

namespace attnlab::metrics {
namespace {

text::Links links_in(std::u32string_view line) {
  std::string bytes;
  for (const char32_t letter : line) bytes += letter < 0x80 ? static_cast<char>(letter) : '_';
  return text::parse_links(bytes);
}

/// AER's numerator, once each found link has been moved by `offset`.
double count_matches(const text::Links& found, const text::Links& gold, int64_t offset) {
  double matches = 0;
  for (const auto& entry : found) {
    const auto match = gold.find({entry.first.source + offset, entry.first.target + offset});
    if (match != gold.end()) matches += match->second == text::Certainty::sure ? 2 : 1;
  }
  return matches;
}

}  // namespace

double Aer::score(std::span<const double> totals) const {
  const double links = totals[Column::found] + totals[Column::sure];
  const double matches = totals[Column::found_sure] + totals[Column::found_possible];
  return links > 0 ? 100 * (1 - (matches / links)) : 0;
}

void Aer::count(std::u32string_view hypothesis, std::span<const std::u32string> references,
                std::span<double> row) const {
  if (references.size() != 1) throw InputError("AER takes one file of gold links");
  const text::Links found = links_in(hypothesis);
  row[Column::found] = static_cast<double>(found.size());
  for (const auto& [link, certainty] : links_in(references.front())) {
    const double sure = certainty == text::Certainty::sure ? 1 : 0;
    row[Column::sure] += sure;
    if (!found.contains(link)) continue;
    row[Column::found_sure] += sure;
    ++row[Column::found_possible];
  }
}

LinkNotation find_other_notation(std::span<const std::string> output,
                                 std::span<const std::string> gold) {
  std::map<std::pair<int64_t, bool>, double> matches;
  double links = 0;
  for (size_t sentence = 0; sentence < output.size(); ++sentence) {
    const text::Links found = text::parse_links(output[sentence]);
    const text::Links turned = text::reversed(found);
    const text::Links wanted = text::parse_links(gold[sentence]);
    links += static_cast<double>(
        std::ssize(found) + std::ranges::count(wanted | std::views::values, text::Certainty::sure));
    for (const int64_t offset : {-1, 0, 1}) {
      matches[{offset, false}] += count_matches(found, wanted, offset);
      matches[{offset, true}] += count_matches(turned, wanted, offset);
    }
  }
  // A gain of 5 to 30 points of AER: about three deviations of chance, which fewer links favour.
  const double telling_gain = std::clamp(2 * std::sqrt(links), 0.05 * links, 0.3 * links);
  double best = matches[{0, false}] + telling_gain;
  LinkNotation notation;
  for (const auto& [change, count] : matches) {
    if (count <= best) continue;
    best = count;
    notation = {.shifted = change.first != 0, .reversed = change.second};
  }
  return notation;
}

text::Links grow_diag(const text::Links& forward, const text::Links& backward) {
  constexpr std::array<text::Link, 8> steps{
      {{-1, 0}, {0, -1}, {1, 0}, {0, 1}, {-1, -1}, {-1, 1}, {1, -1}, {1, 1}}};
  text::Links joined;
  std::set<int64_t> sources;
  std::set<int64_t> targets;
  const auto add = [&](text::Link link) {
    joined[link] = text::Certainty::sure;
    sources.insert(link.source);
    targets.insert(link.target);
  };
  for (const auto& [link, certainty] : forward) {
    if (backward.contains(link)) add(link);
  }
  for (size_t before = 0; before < joined.size();) {
    before = joined.size();
    for (const auto& [link, certainty] : joined) {
      for (const text::Link step : steps) {
        const text::Link next{link.source + step.source, link.target + step.target};
        const bool free = !sources.contains(next.source) && !targets.contains(next.target);
        if (free && (forward.contains(next) || backward.contains(next))) add(next);
      }
    }
  }
  return joined;
}

}  // namespace attnlab::metrics
