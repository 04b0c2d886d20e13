#include <attnlab/base/counted.h>
#include <attnlab/findings/flags.h>
#include <attnlab/findings/metric_names.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>

namespace attnlab::findings {
namespace {

using Names = std::vector<std::string>;

/// A run is still improving if its last fifth beat all before it by one of these margins.
constexpr double last_share = 0.2;
constexpr double loss_margin = 0.01;  // In nats, so 1% of perplexity.
constexpr double score_margin = 0.5;

/// Sizes and budgets are far apart beyond this ratio, either way.
constexpr double far_ratio = 1.2;

/// How far the last fifth of a run raised `sign` times a measure above its earlier best.
std::optional<double> late_gain(const Run& run, const std::string& measure, double sign) {
  std::optional<double> early;
  std::optional<double> late;
  for (const auto& row : run.log) {
    if (!row.contains(measure)) continue;
    const bool is_late =
        row.at("update") > (1 - last_share) * static_cast<double>(run.result.updates);
    std::optional<double>& best = is_late ? late : early;
    best = std::max(best, std::optional(sign * row.at(measure)));
  }
  if (!early || !late) return std::nullopt;
  return *late - *early;
}

bool was_improving(const Run& run, const Names& metrics) {
  if (run.result.stopped_early || run.result.updates == 0) return false;
  for (const std::string& metric : metrics) {
    const double sign = lower_is_better(metric) ? -1 : 1;
    if (late_gain(run, "dev_" + metric, sign).value_or(0) > score_margin) return true;
  }
  // A run that was validated only near its end has just its training loss to go by.
  const std::optional<double> gain = late_gain(run, "dev_loss", -1);
  // One that is too short to have even that has not shown that it has converged.
  const double unknown = run.log.empty() ? 0 : 1;
  return (gain ? gain : late_gain(run, "loss", -1)).value_or(unknown) > loss_margin;
}

/// Some of a system's runs: "seeds 1, 2", or "seed 1 on hun, fre".
class RunList {
 public:
  void add(int64_t seed, const std::string& dataset) {
    if (std::ranges::count(seeds_, seed) == 0) seeds_.push_back(seed);
    if (!dataset.empty()) datasets_.insert(dataset);
  }

  std::string text() const {
    if (seeds_.empty()) return "";
    return fmt::format("seed{} {}{}{}", seeds_.size() == 1 ? "" : "s", fmt::join(seeds_, ", "),
                       datasets_.empty() ? "" : " on ", fmt::join(datasets_, ", "));
  }

 private:
  std::vector<int64_t> seeds_;
  std::set<std::string> datasets_;
};

/// Such as "1.50 times the updates"; empty unless the means are far apart on some set.
std::string far_apart(const Results& results, const System& system, int64_t RunResult::* measure,
                      const char* name) {
  const System* baseline = results.baseline_of(system);
  for (const std::string& set : results.sets) {
    if (baseline == nullptr || results.is_mean(set)) continue;
    const auto own = spread_over(results.runs_for(system, set), measure);
    const auto other = spread_over(results.runs_for(*baseline, set), measure);
    const double ratio = own && other ? own->mean / other->mean : 1;
    if (!std::isfinite(ratio) && own->mean > 0) return fmt::format("the baseline has no {}", name);
    if (ratio > far_ratio || ratio < 1 / far_ratio) {
      return fmt::format("{:.2f} times the {}", ratio, name);
    }
  }
  return "";
}

std::string edges_of(const Tuning& tuning) {
  Names edges;
  for (const std::string& key : tuning.edges) edges.push_back(key + " " + tuning.winner.at(key));
  return fmt::format("{}", fmt::join(edges, ", "));
}

std::string unequal_trials(const System& system, const System* baseline) {
  // A ladder takes as many as it needs.
  const auto budget = [](const Tuning& tuning) {
    return std::max(tuning.ladder_limit, tuning.trials.size());
  };
  if (baseline == nullptr || budget(system.tuning) == budget(baseline->tuning)) return "";
  return fmt::format("{} against {}", counted(budget(system.tuning), "trial"),
                     budget(baseline->tuning));
}

std::string mixed_hardware(const System& system, const System* baseline) {
  std::set<std::string> kinds;
  for (const Run& run : system.runs) kinds.insert(run.hardware());
  if (kinds.size() > 1) return fmt::format("{} kinds among its runs", kinds.size());
  if (baseline == nullptr || kinds.empty()) return "";
  for (const Run& run : baseline->runs) kinds.insert(run.hardware());
  return kinds.size() > 1 ? "other than the baseline's" : "";
}

std::string capped_outputs(const Results& results, const System& system) {
  int64_t most = 0;
  const std::string* where = nullptr;
  for (const std::string& set : results.sets) {
    for (const Run& run : system.runs) {
      if (run.on(set) == nullptr || run.on(set)->capped <= most) continue;
      most = run.on(set)->capped;
      where = &set;
    }
  }
  return where == nullptr ? "" : fmt::format("up to {} on {}", counted(most, "line"), *where);
}

std::string dropped_pairs(const System& system) {
  for (const Run& run : system.runs) {
    const PairCounts& pairs = run.result.pairs;
    if (!pairs.lacks_many()) continue;
    return fmt::format("{} of {}{}{}", pairs.dropped_long, pairs.trained + pairs.dropped_long,
                       run.dataset.empty() ? "" : " on ", run.dataset);
  }
  return "";
}

}  // namespace

std::vector<Flag> flags_of(const Results& results, const System& system) {
  RunList failed;
  for (const MissingRun& run : system.missing) {
    if (run.status == "failed") failed.add(run.seed, run.dataset);
  }
  RunList improving;
  for (const Run& run : system.runs) {
    if (was_improving(run, results.metrics)) improving.add(run.seed, run.dataset);
  }
  Names budget = {far_apart(results, system, &RunResult::updates, "updates"),
                  far_apart(results, system, &RunResult::target_tokens, "target tokens")};
  std::erase(budget, "");
  // Runs that all went on until dev stopped improving had the same budget.
  const auto has_converged = [](const System* side) {
    return side != nullptr &&
           std::ranges::all_of(side->runs, [](const Run& run) { return run.result.stopped_early; });
  };
  if (has_converged(&system) && has_converged(results.baseline_of(system))) budget.clear();

  const System* baseline = results.baseline_of(system);
  std::vector<Flag> flags = {
      {&failed_flag, failed.text()},
      {&improving_flag, improving.text()},
      {&size_flag, far_apart(results, system, &RunResult::parameters, "parameters")},
      {&budget_flag, fmt::format("{}", fmt::join(budget, ", "))},
      {&edge_flag, edges_of(system.tuning)},
      {&trials_flag, unequal_trials(system, baseline)},
      {&hardware_flag, mixed_hardware(system, baseline)},
      {&capped_flag, capped_outputs(results, system)},
      {&dropped_flag, dropped_pairs(system)}};
  std::erase_if(flags, [](const Flag& flag) { return flag.detail.empty(); });
  return flags;
}

std::string flag_letters(const Results& results, const System& system) {
  Names letters;
  for (const Flag& flag : flags_of(results, system)) letters.emplace_back(flag.kind->letter);
  return fmt::format("{}", fmt::join(letters, " "));
}

Names flag_notes(const Results& results) {
  std::map<const FlagKind*, std::map<std::string, Names>> systems;  // By kind and detail.
  for (const System& system : results.systems) {
    for (const Flag& flag : flags_of(results, system)) {
      systems[flag.kind][flag.detail].push_back(system.shown());
    }
  }
  Names notes;
  for (const FlagKind* kind : flag_kinds) {
    Names parts;
    for (const auto& [detail, names] : systems[kind]) {
      parts.push_back(fmt::format("{} ({})", fmt::join(names, ", "), detail));
    }
    if (parts.empty()) continue;
    notes.push_back(
        fmt::format("Flag {}, {}: {}.", kind->letter, kind->meaning, fmt::join(parts, "; ")));
  }
  return notes;
}

}  // namespace attnlab::findings
