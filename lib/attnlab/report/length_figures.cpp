#include <attnlab/findings/comparisons.h>
#include <attnlab/findings/lengths.h>
#include <attnlab/report/figures.h>
#include <attnlab/report/text.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

namespace attnlab::report {
namespace {

using findings::Bucket;

std::string range_label(size_t shortest, size_t longest) {
  return shortest == longest ? std::to_string(shortest) : fmt::format("{}–{}", shortest, longest);
}

Stretch stretch_of(const std::vector<Bucket>& buckets, const findings::TrainedOn& trained,
                   const std::string& unit) {
  // Each group is one wide, and its sentences share that width.
  const auto start_of = [&](size_t length) {
    double x = -0.5;
    for (const Bucket& bucket : buckets) {
      const auto shorter =
          std::ranges::count_if(bucket.lengths, [&](size_t own) { return own < length; });
      x += static_cast<double>(shorter) / static_cast<double>(bucket.lengths.size());
    }
    return x;
  };
  return {start_of(trained.shortest), start_of(trained.longest + 1),
          fmt::format("lengths in training: {} {}", range_label(trained.shortest, trained.longest),
                      unit)};
}

std::vector<Sample> samples_of(const Results& results, const System& system, const std::string& set,
                               const std::vector<Bucket>& buckets) {
  const auto metric = metrics::make_metric(results.lead());
  std::vector<Sample> samples;
  for (const Bucket& bucket : buckets) {
    const std::vector<double> scores =
        metrics::run_scores(*metric, statistics_in(bucket, *results.score(system, set)));
    samples.push_back(sample_of(static_cast<double>(samples.size()), scores));
  }
  return samples;
}

std::optional<Figure> length_figure(const Results& results, const findings::Cohort& cohort,
                                    const std::string& side) {
  const bool by_target = side == "target";
  const auto [unit, trained, buckets, seen] = group_by_length(results, cohort, side);
  if (buckets.empty()) return std::nullopt;
  const std::string members = units_of(results).tested + "s";
  LinePlot plot{fmt::format("{} length ({})", by_target ? "Target" : "Source", unit),
                score_title(results, cohort.set)};
  if (seen > 0) plot.x_title += fmt::format(", of {} that training lacks", members);
  if (trained.is_known) plot.stretch = stretch_of(buckets, trained, unit);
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
  const std::string left_out =
      seen == 0 ? "" : fmt::format(", without the {} that training has too", seen);
  return Figure{fmt::format("{}-by-{}length-{}", results.lead(), by_target ? "target-" : "",
                            file_name(cohort.name)),
                cohort.set,
                fmt::format("{} by {} length. {} in each group{}: {}.", plot.y_title, side,
                            capitalized(members), left_out, fmt::join(sizes, ", ")),
                draw_lines(plot),
                sample_table(plot, {{"shortest"}, {"longest"}, {members}}, x_cells)};
}

}  // namespace

std::vector<Figure> length_figures(const Results& results) {
  std::vector<Figure> figures;
  for (const findings::Cohort& cohort : cohorts_of(results)) {
    for (const char* side : findings::sides) {
      if (auto figure = length_figure(results, cohort, side)) figures.push_back(std::move(*figure));
    }
  }
  return figures;
}

}  // namespace attnlab::report
