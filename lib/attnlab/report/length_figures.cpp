#include <attnlab/base/utf8.h>
#include <attnlab/metrics/unicode.h>
#include <attnlab/report/comparisons.h>
#include <attnlab/report/figures.h>
#include <attnlab/report/metric_names.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <optional>

namespace attnlab::report {
namespace {

constexpr size_t most_buckets = 6;
constexpr size_t sentences_for_a_bucket = 30;

/// The lengths that every run of a cohort was trained on.
struct TrainedOn {
  size_t shortest = 0;
  size_t longest = std::numeric_limits<size_t>::max();
  bool is_known = false;

  /// Below, within or above: -1, 0 or 1.
  int side_of(size_t length) const { return length < shortest ? -1 : length > longest ? 1 : 0; }
};

TrainedOn trained_on(const Results& results, const Cohort& cohort, const std::string& measure) {
  TrainedOn common{.is_known = true};
  for (const System* system : cohort.systems) {
    for (const Run* run : results.runs_for(*system, cohort.set)) {
      if (!run->training_lengths.contains(measure)) return {};
      const auto [shortest, longest] = run->training_lengths.at(measure);
      common.shortest = std::max(common.shortest, shortest);
      common.longest = std::min(common.longest, longest);
    }
  }
  return common.shortest <= common.longest ? common : TrainedOn();
}

/// The sentences with lengths from `shortest` to `longest`.
struct Bucket {
  size_t shortest = 0;
  size_t longest = 0;
  std::vector<size_t> lines = {};
};

/// About equally many sentences in each. Sentences of one length stay together, and no bucket
/// crosses an end of the training range. Short of that, none ends below the length `least`.
std::vector<Bucket> buckets_of(const std::vector<size_t>& lengths, const TrainedOn& trained,
                               size_t least) {
  std::map<size_t, std::vector<size_t>> by_length;
  for (size_t line = 0; line < lengths.size(); ++line) by_length[lengths[line]].push_back(line);
  const int ends =
      trained.side_of(by_length.rbegin()->first) - trained.side_of(by_length.begin()->first);
  const size_t wanted =
      std::clamp<size_t>(lengths.size() / sentences_for_a_bucket, 1, most_buckets - ends);
  std::vector<Bucket> buckets;
  size_t before = 0;
  std::optional<std::pair<size_t, int>> current;
  for (const auto& [length, lines] : by_length) {
    const size_t quantile = (before + lines.size() / 2) * wanted / lengths.size();
    const std::pair place(quantile, trained.side_of(length));
    const bool goes_on = current && current->second == place.second &&
                         (current->first == quantile || buckets.back().longest < least);
    if (!goes_on) buckets.push_back({length});
    current = place;
    buckets.back().longest = length;
    buckets.back().lines.insert(buckets.back().lines.end(), lines.begin(), lines.end());
    before += lines.size();
  }
  return buckets;
}

std::string range_label(size_t shortest, size_t longest) {
  return shortest == longest ? std::to_string(shortest) : fmt::format("{}–{}", shortest, longest);
}

Stretch stretch_of(const std::vector<Bucket>& buckets, const TrainedOn& trained,
                   const std::string& unit) {
  const auto count = [&](int side) {
    const auto side_of = [&](const Bucket& bucket) { return trained.side_of(bucket.shortest); };
    return static_cast<double>(std::ranges::count(buckets, side, side_of));
  };
  return {count(-1) - 0.5, count(-1) + count(0) - 0.5,
          fmt::format("lengths in training: {} {}", range_label(trained.shortest, trained.longest),
                      unit)};
}

std::vector<Sample> samples_of(const Results& results, const System& system, const std::string& set,
                               const std::vector<Bucket>& buckets) {
  const auto metric = metrics::make_metric(results.lead());
  std::vector<Sample> samples;
  for (const Bucket& bucket : buckets) {
    std::vector<double> scores;
    for (const SeedResult& seed : results.seeds_on(system, set)) {
      const metrics::Statistics& statistics =
          *seed.parts.front()->scores.at(results.lead()).statistics;
      std::vector<double> totals(statistics.width());
      for (const size_t line : bucket.lines) {
        std::ranges::transform(totals, statistics.row(line), totals.begin(), std::plus{});
      }
      scores.push_back(metric->score(totals));
    }
    samples.push_back(sample_of(static_cast<double>(samples.size()), scores));
  }
  return samples;
}

Figure length_figure(const Results& results, const Cohort& cohort, bool by_target) {
  const std::string side = by_target ? "target" : "source";
  const Lengths lengths =
      lengths_of(by_target ? cohort.text->references.front() : cohort.text->sources);
  const TrainedOn trained = trained_on(results, cohort, side + " " + lengths.unit);
  // Without a 4-gram, even a perfect translation has a BLEU of 0.
  const size_t least = results.lead() == "bleu" && lengths.unit == "words" ? 4 : 0;
  const std::vector<Bucket> buckets = buckets_of(lengths.counts, trained, least);
  LinePlot plot{fmt::format("{} length ({})", by_target ? "Target" : "Source", lengths.unit),
                score_title(results, cohort.set)};
  if (trained.is_known) plot.stretch = stretch_of(buckets, trained, lengths.unit);
  std::vector<size_t> sizes;
  for (const Bucket& bucket : buckets) {
    plot.categories.push_back(range_label(bucket.shortest, bucket.longest));
    sizes.push_back(bucket.lines.size());
  }
  for (const System* system : cohort.systems) {
    plot.series.emplace_back(empty_series(results, *system)).samples =
        samples_of(results, *system, cohort.set, buckets);
  }
  const auto x_cells = [&](double x) {
    const Bucket& bucket = buckets.at(static_cast<size_t>(x));
    return std::vector{std::to_string(bucket.shortest), std::to_string(bucket.longest),
                       std::to_string(bucket.lines.size())};
  };
  return {fmt::format("{}-by-{}length-{}", results.lead(), by_target ? "target-" : "", cohort.name),
          cohort.set,
          fmt::format("{} by {} length. Sentences in each group: {}.", plot.y_title, side,
                      fmt::join(sizes, ", ")),
          draw_lines(plot),
          sample_table(plot, {{"shortest"}, {"longest"}, {"sentences"}}, x_cells)};
}

}  // namespace

std::vector<Figure> length_figures(const Results& results) {
  std::vector<Figure> figures;
  for (const Cohort& cohort : cohorts_of(results)) {
    for (const bool by_target : {false, true})
      figures.push_back(length_figure(results, cohort, by_target));
  }
  return figures;
}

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

}  // namespace attnlab::report
