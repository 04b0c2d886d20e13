#include <attnlab/config/values.h>
#include <attnlab/run/fine_tuning.h>
#include <attnlab/run/inputs.h>
#include <attnlab/setup/settings.h>
#include <attnlab/study/ancestors.h>
#include <attnlab/study/matching.h>
#include <attnlab/study/plan.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

namespace attnlab {
namespace {

/// Searches one key's whole numbers, under which a model grows.
class SizeSearch {
 public:
  struct Found {
    int64_t value = 0;
    int64_t parameters = 0;
  };

  SizeSearch(config::Layers layers, config::Node key, corpus::Vocabularies vocabularies)
      : layers_(std::move(layers)), key_(std::move(key)), vocabularies_(std::move(vocabularies)) {}

  config::Node layer_of(int64_t value) const {
    config::Node entry = config::to_node(value);
    entry.key = key_.text;
    entry.where = key_.where;
    return config::dotted_layer({.children = {entry}});
  }

  Found nearest_to(int64_t target) {
    // Below `low` every model is too small, and from `high` on none is.
    int64_t low = 1;
    int64_t high = 1;
    for (; high < most_value && is_too_small(high, target); high *= 2) low = high + 1;
    while (low < high) {
      const int64_t middle = (low + high) / 2;
      if (is_too_small(middle, target)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    if (seen_.empty()) {
      throw InputError(key_.where,
                       fmt::format("match_parameters cannot move {}; give the system a key of its "
                                   "own, or false ({})",
                                   key_.text, first_refusal_));
    }
    const auto [smallest, largest] = std::ranges::minmax(seen_, {}, &Found::parameters);
    if (high >= most_value && smallest.parameters == largest.parameters) {
      throw InputError(key_.where, fmt::format("{} does not change the model's size", key_.text));
    }
    return std::ranges::min(seen_, {},
                            [&](const Found& one) { return std::abs(one.parameters - target); });
  }

 private:
  static constexpr int64_t most_value = 1 << 19;
  /// A width may have to be a multiple of the heads, say.
  static constexpr int64_t widest_gap = 64;

  /// Judges the first value from `from` on that gives a model.
  bool is_too_small(int64_t from, int64_t target) {
    for (int64_t value = from; value < from + widest_gap; ++value) {
      config::Layers layers = layers_;
      layers.push_back(layer_of(value));
      try {
        seen_.push_back(
            {value,
             describe_model(*load_run_config(layers).settings, vocabularies_, {}).parameters});
        return seen_.back().parameters < target;
      } catch (const InputError& refusal) {
        if (first_refusal_.empty()) first_refusal_ = refusal.what();
      }
    }
    return false;
  }

  config::Layers layers_;
  config::Node key_;
  corpus::Vocabularies vocabularies_;
  std::vector<Found> seen_;
  std::string first_refusal_;
};

class SizeMatcher {
 public:
  SizeMatcher(StudyFile& study, InputReader& reader, const StoredRecipes& stored)
      : study_(study), reader_(reader), stored_(stored) {}

  /// A baseline that is itself matched comes first.
  void match(StudySystem& system) {
    if (!system.matched_key || system.baseline.empty() || !system.matched.empty()) return;
    if (!begun_.insert(system.name).second) {
      throw InputError(system.matched_key->where,
                       fmt::format("match_parameters has no size to aim at: the baselines of {} "
                                   "lead back to it",
                                   system.name));
    }
    StudySystem& baseline = *std::ranges::find(study_.systems, system.baseline, &StudySystem::name);
    match(baseline);
    std::vector<config::Node> layers;
    std::vector<std::string> outcomes;
    for (size_t dataset = 0; dataset < study_.datasets.size(); ++dataset) {
      const int64_t target =
          naming_system(baseline.name, [&] { return size_of(baseline, dataset); });
      naming_system(system.name, [&] {
        const config::Layers own = study_.layers_of(system, dataset);
        SizeSearch search(own, *system.matched_key,
                          real_vocabularies(study_, system, dataset, reader_, stored_));
        const SizeSearch::Found found = search.nearest_to(target);
        layers.push_back(search.layer_of(found.value));
        const std::string& name = study_.datasets[dataset].name;
        const double gap =
            100 * static_cast<double>(found.parameters - target) / static_cast<double>(target);
        outcomes.push_back(
            fmt::format("{}{} ({:+.1f}%)", found.value, name.empty() ? "" : " on " + name, gap));
        if (std::abs(gap) <= widest_size_gap) return;
        system.mismatch = fmt::format(
            "match_parameters cannot bring {} within {}% of the size of {}: the nearest {} is {}. "
            "Match by another key, or give the system match_parameters: false",
            system.name, widest_size_gap, baseline.name, system.matched_key->text, outcomes.back());
      });
    }
    system.matched = std::move(layers);
    for (const StudySystem* side : {&system, &baseline}) {
      const std::string key = naming_system(side->name, [&] { return tuned_size_key(*side); });
      if (key.empty()) continue;
      system.mismatch = fmt::format(
          "tuning {} in {} would undo match_parameters, since it changes the model's size", key,
          side->name);
    }
    study_.remarks.push_back(fmt::format("To match the size of {}, {} has {} {}.", baseline.name,
                                         system.name, system.matched_key->text,
                                         fmt::join(outcomes, ", ")));
  }

 private:
  static constexpr double widest_size_gap = 5;  // In percent.

  int64_t size_of(const StudySystem& system, size_t dataset, const config::Node& values = {}) {
    config::Layers layers = study_.layers_of(system, dataset);
    layers.push_back(config::dotted_layer(values));
    return describe_model(*load_run_config(layers).settings,
                          real_vocabularies(study_, system, dataset, reader_, stored_), {})
        .parameters;
  }

  /// Empty if every trial has the system's size.
  std::string tuned_size_key(const StudySystem& system) {
    if (!system.tune) return {};
    for (const config::Axis& axis : system.tune->space) {
      if (config::is_within(axis.key, "vocab")) return axis.key;
      if (!config::is_within(axis.key, "model")) continue;
      for (config::Node value : axis.values) {
        value.key = axis.key;
        if (size_of(system, 0, {.children = {value}}) != size_of(system, 0)) return axis.key;
      }
    }
    return {};
  }

  StudyFile& study_;
  InputReader& reader_;
  const StoredRecipes& stored_;
  std::set<std::string> begun_;
};

}  // namespace

corpus::Vocabularies real_vocabularies(const StudyFile& study, const StudySystem& system,
                                       size_t dataset, InputReader& reader,
                                       const StoredRecipes& stored) {
  const auto settled = [&](const RunConfig& config) {
    return reader.settle(config, stored.kept_for(system.name, config, reader));
  };
  const RunConfig config = load_run_config(study.layers_of(system, dataset));
  std::vector<RunConfig> ancestors = ancestors_of(study, system, dataset);
  std::ranges::transform(ancestors, ancestors.begin(), settled);
  return vocabularies_of(settled(config), reader.read(config).texts->train, ancestors);
}

void match_sizes(StudyFile& study, InputReader& reader, const StoredRecipes& stored) {
  SizeMatcher matcher(study, reader, stored);
  for (StudySystem& system : study.systems) matcher.match(system);
}

}  // namespace attnlab
