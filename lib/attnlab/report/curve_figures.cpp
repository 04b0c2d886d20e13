#include <attnlab/report/figures.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

namespace attnlab::report {
namespace {

constexpr size_t most_curve_points = 200;

struct CurvePoint {
  double update = 0;
  double seconds = 0;
  double value = 0;
};
using Curve = std::vector<CurvePoint>;

struct Measure {
  std::string key;
  std::string file;
  std::string title;
  std::string caption;
  bool is_loss;
};

std::vector<Measure> measures_of(const Results& results) {
  std::vector<Measure> measures{{"dev_loss", "dev-loss", "Dev loss (nats per token)",
                                 "Dev loss, without label smoothing", true}};
  for (const std::string& metric : results.metrics) {
    if (metrics::is_forced(metric)) continue;
    const std::string title = with_direction("Dev " + metric_title(metric), metric);
    measures.push_back({"dev_" + metric, "dev-" + metric, title, title, false});
  }
  measures.push_back({"loss", "training-loss", "Training loss (nats per token)",
                      "Training loss, with each system's own smoothing and dropout", true});
  return measures;
}

bool has_run(const System& system, const std::string& dataset) {
  return std::ranges::count(system.runs, dataset, &Run::dataset) > 0;
}

/// The curves of the finished runs or, until there is one, of those under way.
std::vector<Curve> curves_of(const System& system, const std::string& dataset,
                             const std::string& measure) {
  std::vector<Curve> curves;
  const auto add = [&](const findings::TrainingLog& log) {
    Curve curve;
    for (const auto& row : log) {
      if (!row.contains(measure)) continue;
      curve.push_back({row.at("update"), row.at("train_seconds"), row.at(measure)});
    }
    if (!curve.empty()) curves.push_back(std::move(curve));
  };
  for (const Run& run : system.runs) {
    if (run.dataset == dataset) add(run.log);
  }
  for (const MissingRun& run : system.missing) {
    if (run.dataset == dataset && !has_run(system, dataset)) add(run.log);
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

std::optional<Figure> curve_figure(const Results& results, const std::string& dataset,
                                   const Measure& measure, bool by_time) {
  LinePlot plot{"Updates", measure.title, measure.is_loss};
  for (const System& system : results.systems) {
    const std::vector<Curve> curves = curves_of(system, dataset, measure.key);
    if (curves.empty()) continue;
    Series& series = plot.series.emplace_back(empty_series(results, system));
    series.samples = merge_curves(curves, by_time);
    if (!has_run(system, dataset)) series.name += " (unfinished)";
  }
  if (plot.series.empty()) return std::nullopt;
  Table numbers = sample_table(plot, by_time ? "train_seconds" : "update");
  if (by_time) choose_time_unit(plot);
  const char* axis = by_time ? "time" : "update";
  const auto with_dataset = [&](const char* joint) {
    return dataset.empty() ? "" : joint + dataset;
  };
  return Figure{fmt::format("{}-by-{}{}", measure.file, axis, with_dataset("-")),
                findings::set_name(dataset, ""),
                fmt::format("{}, by {}{}.", measure.caption, axis, with_dataset(", on ")),
                draw_lines(plot), std::move(numbers)};
}

}  // namespace

std::vector<Figure> curve_figures(const Results& results) {
  std::vector<std::string> datasets = results.datasets;
  if (datasets.empty()) datasets.emplace_back();
  std::vector<Figure> figures;
  for (const std::string& dataset : datasets) {
    for (const Measure& measure : measures_of(results)) {
      for (const bool by_time : {false, true}) {
        auto figure = curve_figure(results, dataset, measure, by_time);
        if (figure) figures.push_back(std::move(*figure));
      }
    }
  }
  return figures;
}

}  // namespace attnlab::report
