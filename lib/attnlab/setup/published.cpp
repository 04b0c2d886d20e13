#include <attnlab/base/embedded.h>
#include <attnlab/base/shortened.h>
#include <attnlab/config/parse.h>
#include <attnlab/metrics/catalogue.h>
#include <attnlab/setup/published.h>

#include <algorithm>

namespace attnlab {
namespace {

constexpr size_t most_named = 6;

config::Layers presets_with_a_score() {
  config::Layers presets;
  for (const std::string_view text : embedded_files_in("experiments/papers/")) {
    config::Node preset = config::parse_yaml(text, "a preset", {});
    if (preset.find("published") != nullptr) presets.push_back(std::move(preset));
  }
  return presets;
}

/// A copy of a preset is known by its `published` section, whatever else was edited.
void add_as_shipped(const config::Node& layer, config::Layers& layers) {
  static const config::Layers presets = presets_with_a_score();
  const config::Node* own = layer.find("published");
  const auto preset = std::ranges::find_if(presets, [&](const config::Node& one) {
    return own != nullptr && config::differences(*one.find("published"), *own).empty();
  });
  if (preset == presets.end()) {
    layers.push_back(layer);
    return;
  }
  if (preset->find("extends") == nullptr) layers.clear();
  layers.emplace_back(*preset).erase("extends");
}

}  // namespace

std::string Published::beside(std::span<const RunResult> runs) const {
  const std::string name = metrics::make_metric(metric)->name();
  double ours = 0;
  for (const RunResult& run : runs) {
    if (!run.scores.contains(set) || !run.scores.at(set).metrics.contains(metric))
      return fmt::format("not compared, since there is no {} on {:?} here", name, set);
    ours += run.scores.at(set).metrics.at(metric).value / static_cast<double>(runs.size());
  }
  std::string line = fmt::format(
      "{} on {} is {} here{}, and {} in {}", name, set, metrics::format_score(ours, metric),
      runs.size() > 1 ? fmt::format(" (the mean of {} seeds)", runs.size()) : "", score, source);
  if (!changes.empty())
    line += "; but yours differs in " + shortened(changes, most_named, "other key");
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

std::vector<std::string> changes_since_published(config::Layers layers,
                                                 const config::Resolved& resolved,
                                                 const config::Reader& reader) {
  while (!layers.empty() && layers.back().find("published.score") == nullptr) layers.pop_back();
  config::Layers shipped;
  for (const config::Node& layer : layers) add_as_shipped(layer, shipped);
  config::Resolved published;
  try {
    published = config::load(shipped, reader);
  } catch (const InputError&) {
    return {"unknown ways, since the config with that score does not load alone"};
  }
  std::vector<std::string> changes;
  for (const config::Difference& found : config::differences(published.tree, resolved.tree)) {
    const config::Resolved& owner = resolved.tree.find(found.path) ? resolved : published;
    if (found.path != "train.seed" && found.path != "evaluate.metrics" &&
        owner.effect_of(found.path) != config::Affects::nothing)
      changes.push_back(found.path);
  }
  // A long list is cut, so the keys that were set go before those that follow from them.
  std::ranges::stable_partition(changes,
                                [&](const auto& key) { return !resolved.is_default(key); });
  return changes;
}

}  // namespace attnlab
