#include <attnlab/findings/metric_names.h>
#include <attnlab/findings/results.h>
#include <fmt/format.h>

#include <algorithm>

namespace attnlab::findings {
namespace {

template <typename Map, typename Key>
auto* find_or_null(Map& map, const Key& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

/// [seed][data set]: a system's runs behind its score on a set.
std::vector<std::vector<const Run*>> runs_by_seed(const StudyState& study, const System& system,
                                                  const std::string& set) {
  const std::vector<std::string> covered =
      study.is_mean(set) ? study.datasets : std::vector{study.dataset_of(set)};
  std::vector<std::vector<const Run*>> seeds;
  std::map<int64_t, size_t> places;
  for (const std::string& dataset : covered) {
    const std::string part = set_name(dataset, study.local_name(set));
    for (const Run& run : system.runs) {
      if (run.dataset != dataset || run.on(part) == nullptr) continue;
      if (places.emplace(run.seed, seeds.size()).second) seeds.emplace_back();
      seeds[places.at(run.seed)].push_back(&run);
    }
  }
  std::erase_if(seeds, [&](const auto& runs) { return runs.size() < covered.size(); });
  return seeds;
}

Score score_of(std::vector<std::vector<const ResultRow*>> rows) {
  Score score{std::move(rows)};
  for (const auto& seed : score.rows) {
    double sum = 0;
    std::string measure;
    for (const ResultRow* row : seed) {
      sum += row->value;
      // The statistics are counted afresh, so the release that ends a signature does not matter.
      measure += fmt::format("{} {}\n", row->run->text_hash(row->set),
                             row->signature.substr(0, row->signature.find("|version:")));
    }
    if (score.values.empty()) score.measure = measure;
    if (measure != score.measure) score.is_mixed = true;
    score.values.push_back(sum / static_cast<double>(seed.size()));
  }
  score.spread = metrics::spread_of(score.values);
  const auto copies_first = [&](const auto& seed) {
    const RunResult& own = seed.front()->run->result;
    return own.updates == 0 && own.dev_loss == score.first_run().result.dev_loss;
  };
  score.is_one_model = score.rows.size() == 1 || std::ranges::all_of(score.rows, copies_first);
  return score;
}

}  // namespace

bool Score::has_evidence() const {
  const auto is_counted = [](const ResultRow* row) { return row->statistics.has_value(); };
  return !is_mixed && std::ranges::all_of(rows, [&](const auto& seed) {
    return std::ranges::all_of(seed, is_counted);
  });
}

Results::Results(StudyState state) : StudyState(std::move(state)) {
  for (const System& system : systems) {
    by_name_.emplace(system.name, &system);
    for (const Run& run : system.runs) add_rows(run);
    for (const std::string& set : sets_of(system)) add_scores(system, set);
  }
  for (const std::string& set : sets) {
    for (const std::string& metric : metrics) mark_best(set, metric);
  }
}

void Results::add_rows(const Run& run) {
  for (const auto& [name, scores] : run.result.scores) {
    const std::string set = set_name(run.dataset, name);
    for (const std::string& metric : metrics) {
      const MetricScore* found = find_or_null(scores.metrics, metric);
      if (found == nullptr) continue;
      rows_.emplace(std::tuple(&run, set, metric),
                    ResultRow{&run, set, metric, found->value, found->signature});
    }
  }
}

/// A system has a score only in the metrics that all of those runs have.
void Results::add_scores(const System& system, const std::string& set) {
  const auto seeds = runs_by_seed(*this, system, set);
  for (const std::string& metric : metrics) {
    std::vector<std::vector<const ResultRow*>> rows;
    bool is_whole = !seeds.empty();
    for (const std::vector<const Run*>& runs : seeds) {
      rows.emplace_back();
      for (const Run* run : runs) {
        rows.back().push_back(row(*run, set_name(run->dataset, local_name(set)), metric));
        if (rows.back().back() == nullptr) is_whole = false;
      }
    }
    if (!is_whole) continue;
    Score score = score_of(std::move(rows));
    score.has_survivors_only = std::ranges::any_of(system.missing, [&](const MissingRun& run) {
      return run.status == "failed" && (is_mean(set) || run.dataset == dataset_of(set));
    });
    scores_.emplace(std::tuple(&system, set, metric), std::move(score));
  }
}

void Results::mark_best(const std::string& set, const std::string& metric) {
  const double sign = lower_is_better(metric) ? -1 : 1;
  // Means that are printed alike tie.
  const auto merit = [&](const Score* one) {
    return sign * std::stod(metrics::format_score(one->spread.mean, metric));
  };
  const auto is_sound = [](const Score* one) {
    return !one->is_one_model && !one->has_survivors_only;
  };
  std::map<std::string, std::vector<Score*>> by_measure;
  for (const System& system : systems) {
    if (Score* found = score(system, set, metric)) by_measure[found->measure].push_back(found);
  }
  // A column in which losses are of different kinds has no best.
  if (metrics::is_forced(metric) && by_measure.size() > 1) return;
  for (const auto& [measure, rivals] : by_measure) {
    const double best = merit(std::ranges::max(rivals, {}, merit));
    for (Score* one : rivals)
      one->is_best = rivals.size() > 1 && is_sound(one) && merit(one) == best;
  }
}

const ResultRow* Results::row(const Run& run, const std::string& set,
                              const std::string& metric) const {
  return find_or_null(rows_, std::forward_as_tuple(&run, set, metric));
}

ResultRow* Results::row(const Run& run, const std::string& set, const std::string& metric) {
  return find_or_null(rows_, std::forward_as_tuple(&run, set, metric));
}

const Score* Results::score(const System& system, const std::string& set,
                            const std::string& metric) const {
  return find_or_null(scores_,
                      std::forward_as_tuple(&system, set, metric.empty() ? lead() : metric));
}

Score* Results::score(const System& system, const std::string& set, const std::string& metric) {
  return find_or_null(scores_,
                      std::forward_as_tuple(&system, set, metric.empty() ? lead() : metric));
}

const metrics::TestedDifference* Results::difference(const System& system, const std::string& set,
                                                     const std::string& metric) const {
  const Score* found = score(system, set, metric);
  return found != nullptr && found->difference ? &*found->difference : nullptr;
}

const System* Results::baseline_of(const System& system) const {
  return by_name_.contains(system.baseline) ? by_name_.at(system.baseline) : nullptr;
}

std::string Results::shown_baseline(const System& system) const {
  const System* baseline = baseline_of(system);
  return baseline == nullptr ? "" : baseline->shown();
}

const metrics::TestedDifference* Results::earned_difference(const System& system,
                                                            const std::string& set,
                                                            const std::string& metric) const {
  const Score* other = baseline_score(system, set, metric);
  if (other == nullptr) return nullptr;
  const Score& own = *score(system, set, metric);
  const bool is_earned = !(own.is_one_model && other->is_one_model) && !own.has_survivors_only &&
                         !other->has_survivors_only;
  return is_earned ? difference(system, set, metric) : nullptr;
}

std::optional<metrics::Spread> Results::unseen_spread(const Score& score) {
  std::vector<double> values;
  bool has_seen = false;
  for (const auto& seed : score.rows) {
    double& mean = values.emplace_back();
    for (const ResultRow* row : seed) {
      const SetScores& scores = *row->run->on(row->set);
      if (scores.seen > 0 && !scores.unseen.contains(row->metric)) return std::nullopt;
      has_seen = has_seen || scores.seen > 0;
      mean += (scores.seen > 0 ? scores.unseen.at(row->metric) : row->value) /
              static_cast<double>(seed.size());
    }
  }
  return has_seen ? std::optional(metrics::spread_of(values)) : std::nullopt;
}

const Score* Results::baseline_score(const System& system, const std::string& set,
                                     const std::string& metric) const {
  const System* baseline = baseline_of(system);
  const Score* own = score(system, set, metric);
  const Score* other = baseline == nullptr ? nullptr : score(*baseline, set, metric);
  return own != nullptr && other != nullptr && own->measure == other->measure ? other : nullptr;
}

std::vector<std::string> Results::sets_of(const System& system) const {
  std::vector<std::string> names;
  const auto add = [&](const std::string& set) {
    if (std::ranges::count(names, set) == 0) names.push_back(set);
  };
  for (const Run& run : system.runs) {
    for (const auto& set : run.result.scores) add(set_name(run.dataset, set.first));
  }
  if (datasets.empty()) return names;
  for (const std::string& set : std::vector(names)) add(set_name(mean_dataset, local_name(set)));
  return names;
}

}  // namespace attnlab::findings
