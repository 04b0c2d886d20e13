#include <attnlab/base/utf8.h>
#include <attnlab/findings/lengths.h>
#include <attnlab/metrics/unicode.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

namespace attnlab::findings {
namespace {

constexpr size_t most_buckets = 6;

using LinesByLength = std::map<size_t, std::vector<size_t>>;

std::vector<const Run*> runs_of(const Results& results, const Cohort& cohort) {
  std::vector<const Run*> runs;
  for (const System* system : cohort.systems) {
    std::ranges::copy(results.runs_for(*system, cohort.set), std::back_inserter(runs));
  }
  return runs;
}

TrainedOn trained_on(const Results& results, const Cohort& cohort, const std::string& measure) {
  TrainedOn common{.is_known = true};
  for (const Run* run : runs_of(results, cohort)) {
    if (!run->training_lengths.contains(measure)) return {};
    const auto [shortest, longest] = run->training_lengths.at(measure);
    common.shortest = std::max(common.shortest, shortest);
    common.longest = std::min(common.longest, longest);
  }
  return common.shortest <= common.longest ? common : TrainedOn();
}

/// The lines that some run of the cohort was trained on. If that is every line, none is left out.
std::set<size_t> lines_to_leave_out(const Results& results, const Cohort& cohort) {
  std::set<size_t> lines;
  for (const Run* run : runs_of(results, cohort)) {
    const auto seen = cohort.text->seen.find(run->result.provenance.train);
    if (seen != cohort.text->seen.end()) lines.insert(seen->second.begin(), seen->second.end());
  }
  return lines.size() < cohort.text->sources.size() ? lines : std::set<size_t>();
}

/// The lengths at which groups of about equally many sentences start. No group crosses an end of
/// the training range. Short of that, none ends below the length `least`.
std::vector<size_t> even_starts(const LinesByLength& by_length, size_t sentences,
                                const TrainedOn& trained, size_t least) {
  const int ends =
      trained.side_of(by_length.rbegin()->first) - trained.side_of(by_length.begin()->first);
  const size_t wanted =
      std::clamp<size_t>(sentences / sentences_for_a_bucket, 1, most_buckets - ends);
  std::vector<size_t> starts;
  size_t before = 0;
  size_t last = 0;
  std::optional<std::pair<size_t, int>> current;
  for (const auto& [length, lines] : by_length) {
    const size_t quantile = (before + lines.size() / 2) * wanted / sentences;
    const std::pair place(quantile, trained.side_of(length));
    const bool goes_on =
        current && current->second == place.second && (current->first == quantile || last < least);
    if (!goes_on) starts.push_back(length);
    current = place;
    last = length;
    before += lines.size();
  }
  return starts;
}

std::vector<Bucket> buckets_of(const LinesByLength& by_length, const std::vector<size_t>& starts) {
  const auto group_of = [&](size_t length) { return std::ranges::upper_bound(starts, length); };
  std::vector<Bucket> buckets;
  for (const auto& [length, lines] : by_length) {
    if (buckets.empty() || group_of(buckets.back().longest) != group_of(length)) {
      buckets.push_back({length});
    }
    Bucket& bucket = buckets.back();
    bucket.longest = length;
    bucket.lengths.insert(bucket.lengths.end(), lines.size(), length);
    bucket.lines.insert(bucket.lines.end(), lines.begin(), lines.end());
  }
  return buckets;
}

}  // namespace

Lengths lengths_of(const std::vector<std::string>& sentences) {
  Lengths words{"words", {}};
  Lengths characters{"characters", {}};
  for (const std::string& sentence : sentences) {
    const std::u32string letters = decode_utf8(sentence);
    words.counts.push_back(metrics::split_words(letters).size());
    characters.counts.push_back(letters.size());
  }
  const auto unspaced = static_cast<size_t>(std::ranges::count(words.counts, 1U));
  return 2 * unspaced > sentences.size() ? characters : words;
}

void cover_length(LengthRanges& ranges, const std::string& side, std::string_view sentence) {
  const auto cover = [&](const char* unit, size_t length) {
    auto& range = ranges.try_emplace(side + unit, std::array{length, length}).first->second;
    range = {std::min(range[0], length), std::max(range[1], length)};
  };
  const std::u32string letters = decode_utf8(sentence);
  cover(" words", metrics::split_words(letters).size());
  cover(" characters", letters.size());
}

metrics::Runs statistics_in(const Bucket& bucket, const Score& score) {
  metrics::Runs runs;
  for (const auto& seed : score.rows) runs.push_back(seed.front()->statistics->of(bucket.lines));
  return runs;
}

LengthGroups group_by_length(const Results& results, const Cohort& cohort,
                             const std::string& side) {
  if (cohort.is_running_text) return {};
  const Lengths lengths =
      lengths_of(side == "target" ? cohort.text->references.front() : cohort.text->sources);
  const std::set<size_t> seen = lines_to_leave_out(results, cohort);
  LinesByLength by_length;
  for (size_t line = 0; line < lengths.counts.size(); ++line) {
    if (!seen.contains(line)) by_length[lengths.counts[line]].push_back(line);
  }
  if (by_length.size() < 2) return {};
  const TrainedOn trained = trained_on(results, cohort, side + " " + lengths.unit);
  // Without a 4-gram, even a perfect translation has a BLEU of 0.
  const size_t least = results.lead() == "bleu" && lengths.unit == "words" ? 4 : 0;
  const std::vector<size_t> starts =
      results.length_groups.empty()
          ? even_starts(by_length, lengths.counts.size() - seen.size(), trained, least)
          : results.length_groups;
  return {lengths.unit, trained, buckets_of(by_length, starts), seen.size()};
}

}  // namespace attnlab::findings
