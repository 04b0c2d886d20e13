#include <attnlab/metrics/catalogue.h>
#include <attnlab/setup/published.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

namespace attnlab {

std::string Published::beside(std::span<const RunResult> runs) const {
  if (runs.empty()) return {};
  double ours = 0;
  for (const RunResult& run : runs) {
    if (!run.scores.contains(set) || !run.scores.at(set).metrics.contains(metric)) return {};
    ours += run.scores.at(set).metrics.at(metric).value / static_cast<double>(runs.size());
  }
  std::string line =
      fmt::format("{} on {} is {} here, and {} in {}", metrics::make_metric(metric)->name(), set,
                  metrics::format_score(ours, metric), score, source);
  if (!changes.empty()) line += fmt::format("; but you have set {}", fmt::join(changes, ", "));
  return line;
}

std::optional<Published> read_published(config::Section published) {
  const auto score = published.optional_number(
      "score", {},
      "A paper's score for this config, which `train` and `study` print beside theirs.");
  const auto source = published.optional_text("source", "Where the published score is from.");
  const auto set =
      published.optional_text("set", "The set of the published score: dev, or a test set.");
  const auto metric = published.optional_text(
      "metric", "The published score's metric, named as in `evaluate.metrics`.");
  published.affects("", config::Affects::nothing);
  if (!score && !source && !set && !metric) return std::nullopt;
  published.require(score && source && set && metric, "score",
                    "published needs a score, its source, its set and its metric");
  published.require(!metric || std::ranges::count(metrics::metric_names(), *metric) > 0 ||
                        std::ranges::count(metrics::forced_metric_names(), *metric) > 0,
                    "metric",
                    fmt::format("published.metric: there is no metric {:?}", metric.value_or("")));
  return Published{set.value_or(""), metric.value_or(""), score.value_or(0), source.value_or("")};
}

std::vector<std::string> changes_since_published(const config::Layers& layers,
                                                 const config::Resolved& resolved) {
  std::map<std::string, std::string> given, published;
  for (const config::Node& layer : layers) {
    for (const auto& [path, leaf] : config::leaves(layer)) given[path] = config::to_flow(*leaf);
    if (layer.find("published.score") != nullptr) published = given;
  }
  std::vector<std::string> changes;
  for (const auto& [path, value] : given) {
    const bool matters =
        path != "train.seed" && resolved.effect_of(path) != config::Affects::nothing;
    if (matters && published[path] != value) changes.push_back(path);
  }
  return changes;
}

}  // namespace attnlab
