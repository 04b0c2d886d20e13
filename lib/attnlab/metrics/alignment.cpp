#include <attnlab/metrics/alignment.h>

#include <array>
#include <set>

namespace attnlab::metrics {
namespace {

text::Links links_in(std::u32string_view line) {
  std::string bytes;
  for (const char32_t letter : line) bytes += letter < 0x80 ? static_cast<char>(letter) : '_';
  return text::parse_links(bytes);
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
