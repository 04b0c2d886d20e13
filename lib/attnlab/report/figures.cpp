#include <attnlab/base/utf8.h>
#include <attnlab/metrics/bleu.h>
#include <attnlab/metrics/unicode.h>
#include <attnlab/report/figures.h>
#include <attnlab/report/plots.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>

namespace attnlab::report {
namespace {

constexpr size_t most_curve_points = 200;
constexpr size_t most_buckets = 6;
constexpr size_t sentences_for_a_bucket = 30;

Sample sample_of(double x, const std::vector<double>& values) {
  const auto [low, high] = std::ranges::minmax(values);
  return {x, metrics::spread_of(values).mean, low, high, values.size()};
}

Series empty_series(const Results& results, const System& system) {
  return {system.name, system.baseline, static_cast<size_t>(&system - results.systems.data())};
}

/// A row for each sample. `x_cells` says where a sample is, under `x_columns`.
template <typename Cells>
Table sample_table(const LinePlot& plot, const std::vector<Table::Column>& x_columns,
                   const Cells& x_cells) {
  Table table{{{"system", false}, {"mean"}, {"min"}, {"max"}, {"runs"}}, {}, {}};
  table.columns.insert(table.columns.begin() + 1, x_columns.begin(), x_columns.end());
  for (const Series& series : plot.series) {
    for (const Sample& sample : series.samples) {
      std::vector<std::string>& row = table.rows.emplace_back(x_cells(sample.x));
      row.insert(row.begin(), series.name);
      row.insert(row.end(), {number_cell(sample.mean), number_cell(sample.low),
                             number_cell(sample.high), std::to_string(sample.runs)});
    }
  }
  return table;
}

struct CurvePoint {
  double update = 0;
  double seconds = 0;
  double value = 0;
};
using Curve = std::vector<CurvePoint>;

struct Measure {
  const char* key;
  const char* file;
  const char* title;
  const char* caption;
  bool is_loss;
};

constexpr std::array measures{
    Measure{"dev_loss", "dev-loss", "Dev loss (nats per token)",
            "Dev loss, without label smoothing", true},
    Measure{"dev_bleu", "dev-bleu", "Dev BLEU", "Dev BLEU", false},
    Measure{"loss", "training-loss", "Training loss (nats per token)",
            "Training loss, with each system's own smoothing and dropout", true}};

/// The curves of the finished runs or, until there is one, of those under way.
std::vector<Curve> curves_of(const System& system, const std::string& measure) {
  std::vector<Curve> curves;
  const auto add = [&](const TrainingLog& log) {
    Curve curve;
    for (const auto& row : log) {
      if (!row.contains(measure)) continue;
      curve.push_back({row.at("update"), row.at("train_seconds"), row.at(measure)});
    }
    if (!curve.empty()) curves.push_back(std::move(curve));
  };
  for (const Run& run : system.runs) add(run.log);
  if (system.runs.empty()) {
    for (const Gap& gap : system.gaps) add(gap.log);
  }
  return curves;
}

/// Equally many epochs end a few updates apart under different seeds, so a curve reaches 2%
/// further.
std::optional<CurvePoint> point_at(const Curve& curve, double update) {
  if (update > 1.02 * curve.back().update) return std::nullopt;
  const auto after = std::ranges::lower_bound(curve, update, {}, &CurvePoint::update);
  if (after == curve.end()) return curve.back();
  if (after->update == update) return *after;
  if (after == curve.begin()) {
    return after->update <= 1.02 * update ? std::optional(*after) : std::nullopt;
  }
  const CurvePoint& before = *std::prev(after);
  const double share = (update - before.update) / (after->update - before.update);
  return CurvePoint{update, std::lerp(before.seconds, after->seconds, share),
                    std::lerp(before.value, after->value, share)};
}

/// The runs at each update of the longest one. By time, x is their mean time at that update.
std::vector<Sample> merge_curves(const std::vector<Curve>& curves, bool by_time) {
  const Curve& longest =
      *std::ranges::max_element(curves, {}, [](const Curve& curve) { return curve.back().update; });
  const size_t stride = longest.size() / most_curve_points + 1;
  std::vector<Sample> samples;
  for (size_t index = (longest.size() - 1) % stride; index < longest.size(); index += stride) {
    const double update = longest[index].update;
    std::vector<double> seconds;
    std::vector<double> values;
    for (const Curve& curve : curves) {
      if (const auto point = point_at(curve, update)) {
        seconds.push_back(point->seconds);
        values.push_back(point->value);
      }
    }
    const double x = by_time ? metrics::spread_of(seconds).mean : update;
    // When a slow run stops early, the mean time of the others can step back.
    if (samples.empty() || x > samples.back().x) samples.push_back(sample_of(x, values));
  }
  return samples;
}

/// Turns x from seconds into the unit that suits the longest series.
void choose_time_unit(LinePlot& plot) {
  double longest = 0;
  for (const Series& series : plot.series) longest = std::max(longest, series.samples.back().x);
  const auto [unit, seconds] = longest > 5 * 3600 ? std::pair("hours", 3600)
                               : longest > 5 * 60 ? std::pair("minutes", 60)
                                                  : std::pair("seconds", 1);
  plot.x_title = fmt::format("Training time ({})", unit);
  for (Series& series : plot.series) {
    for (Sample& sample : series.samples) sample.x /= seconds;
  }
}

std::optional<Figure> curve_figure(const Results& results, const Measure& measure, bool by_time) {
  LinePlot plot{"Updates", measure.title, measure.is_loss};
  for (const System& system : results.systems) {
    const std::vector<Curve> curves = curves_of(system, measure.key);
    if (curves.empty()) continue;
    Series& series = plot.series.emplace_back(empty_series(results, system));
    series.samples = merge_curves(curves, by_time);
    if (system.runs.empty()) series.name += " (unfinished)";
  }
  if (plot.series.empty()) return std::nullopt;
  Table numbers = sample_table(plot, {{by_time ? "train_seconds" : "update"}},
                               [](double x) { return std::vector{number_cell(x)}; });
  if (by_time) choose_time_unit(plot);
  const char* axis = by_time ? "time" : "update";
  return Figure{fmt::format("{}-by-{}", measure.file, axis), "",
                fmt::format("{}, by {}.", measure.caption, axis), draw_lines(plot),
                std::move(numbers)};
}

/// The sentences with lengths from `shortest` to `longest`.
struct Bucket {
  size_t shortest = 0;
  size_t longest = 0;
  std::vector<size_t> lines = {};
};

/// About equally many sentences in each; sentences of one length stay together.
std::vector<Bucket> buckets_of(const std::vector<size_t>& lengths) {
  std::map<size_t, std::vector<size_t>> by_length;
  for (size_t line = 0; line < lengths.size(); ++line) by_length[lengths[line]].push_back(line);
  const size_t wanted =
      std::clamp<size_t>(lengths.size() / sentences_for_a_bucket, 1, most_buckets);
  std::vector<Bucket> buckets;
  size_t before = 0;
  std::optional<size_t> current;
  for (const auto& [length, lines] : by_length) {
    const size_t quantile = (before + lines.size() / 2) * wanted / lengths.size();
    if (quantile != current) buckets.push_back({length});
    current = quantile;
    buckets.back().longest = length;
    buckets.back().lines.insert(buckets.back().lines.end(), lines.begin(), lines.end());
    before += lines.size();
  }
  return buckets;
}

double bleu_of(const metrics::Statistics& statistics, const Bucket& bucket) {
  std::vector<double> totals(statistics.width());
  for (const size_t line : bucket.lines) {
    std::ranges::transform(totals, statistics.row(line), totals.begin(), std::plus{});
  }
  return metrics::Bleu().score(totals);
}

Figure length_figure(const Results& results, const Cohort& cohort) {
  const Lengths lengths = lengths_of(cohort.text->sources);
  const std::vector<Bucket> buckets = buckets_of(lengths.counts);
  LinePlot plot{fmt::format("Source length ({})", lengths.unit), "BLEU on " + cohort.set};
  std::vector<size_t> sizes;
  for (const Bucket& bucket : buckets) {
    plot.categories.push_back(bucket.shortest == bucket.longest
                                  ? std::to_string(bucket.shortest)
                                  : fmt::format("{}–{}", bucket.shortest, bucket.longest));
    sizes.push_back(bucket.lines.size());
  }
  for (const System* system : cohort.systems) {
    std::vector<Sample>& samples = plot.series.emplace_back(empty_series(results, *system)).samples;
    for (const Bucket& bucket : buckets) {
      std::vector<double> scores;
      scores.reserve(system->runs.size());
      for (const Run& run : system->runs) {
        scores.push_back(bleu_of(*run.sets.at(cohort.set).bleu.statistics, bucket));
      }
      samples.push_back(sample_of(static_cast<double>(samples.size()), scores));
    }
  }
  const auto x_cells = [&](double x) {
    const Bucket& bucket = buckets.at(static_cast<size_t>(x));
    return std::vector{std::to_string(bucket.shortest), std::to_string(bucket.longest),
                       std::to_string(bucket.lines.size())};
  };
  return {"bleu-by-length-" + cohort.name, cohort.set,
          fmt::format("BLEU on {} by source length. Sentences in each group: {}.", cohort.set,
                      fmt::join(sizes, ", ")),
          draw_lines(plot),
          sample_table(plot, {{"shortest"}, {"longest"}, {"sentences"}}, x_cells)};
}

std::optional<Figure> difference_figure(const Results& results, const std::string& set,
                                        const MetricSlot& metric) {
  std::vector<IntervalRow> rows;
  Table numbers{
      {{"system", false}, {"baseline", false}, {"delta"}, {"low"}, {"high"}, {"p"}, {"p_adjusted"}},
      {},
      {}};
  for (const System& system : results.systems) {
    if (!system.differences.contains(set)) continue;
    const metrics::Difference& found = system.differences.at(set).*metric.difference;
    rows.push_back({system.name, system.baseline, found});
    numbers.rows.push_back({system.name, system.baseline, number_cell(found.delta),
                            number_cell(found.low), number_cell(found.high), number_cell(found.p),
                            number_cell(found.p_adjusted)});
  }
  if (rows.empty()) return std::nullopt;
  const std::string title = fmt::format("Difference in {} on {}", metric.name, set);
  return Figure{fmt::format("{}-differences-{}", metric.key, set), set, title + ".",
                draw_intervals(std::move(rows), title + ", with 95% interval"), std::move(numbers)};
}

}  // namespace

std::vector<Figure> difference_figures(const Results& results) {
  std::vector<Figure> figures;
  for (const std::string& set : results.sets) {
    for (const MetricSlot& metric : {bleu_slot, chrf_slot}) {
      if (auto figure = difference_figure(results, set, metric))
        figures.push_back(std::move(*figure));
    }
  }
  return figures;
}

std::vector<Figure> curve_figures(const Results& results) {
  std::vector<Figure> figures;
  for (const Measure& measure : measures) {
    for (const bool by_time : {false, true}) {
      if (auto figure = curve_figure(results, measure, by_time))
        figures.push_back(std::move(*figure));
    }
  }
  return figures;
}

std::vector<Figure> length_figures(const Results& results) {
  std::vector<Figure> figures;
  for (const Cohort& cohort : cohorts_of(results))
    figures.push_back(length_figure(results, cohort));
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

}  // namespace attnlab::report
