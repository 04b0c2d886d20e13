#include <attnlab/report/results.h>

#include <algorithm>

namespace attnlab::report {

const Run* System::first_run(const std::string& set) const {
  const auto found =
      std::ranges::find_if(runs, [&](const Run& run) { return run.sets.contains(set); });
  return found == runs.end() ? nullptr : &*found;
}

const metrics::Difference* System::difference(const std::string& set,
                                              const std::string& metric) const {
  const auto tests = differences.find(set);
  if (tests == differences.end() || !tests->second.contains(metric)) return nullptr;
  return &tests->second.at(metric);
}

std::string set_name(const std::string& dataset, const std::string& set) {
  return dataset.empty() ? set : dataset + "/" + set;
}

const System* Results::baseline_of(const System& system) const {
  const auto found = std::ranges::find(systems, system.baseline, &System::name);
  return found == systems.end() ? nullptr : &*found;
}

std::string Results::dataset_of(const std::string& set) const {
  return datasets.empty() ? "" : set.substr(0, set.find('/'));
}

std::string Results::local_name(const std::string& set) const {
  return datasets.empty() ? set : set.substr(set.find('/') + 1);
}

std::vector<std::string> Results::main_sets() const {
  std::vector<std::string> means = sets;
  std::erase_if(means, [&](const std::string& set) { return !is_mean(set); });
  return means.empty() ? sets : means;
}

std::vector<const Run*> Results::runs_for(const System& system, const std::string& set) const {
  std::vector<const Run*> runs;
  for (const Run& run : system.runs) {
    if (is_mean(set) || run.dataset == dataset_of(set)) runs.push_back(&run);
  }
  return runs;
}

std::vector<SeedResult> Results::seeds_on(const System& system, const std::string& set) const {
  const std::vector<std::string> covered = is_mean(set) ? datasets : std::vector{dataset_of(set)};
  std::vector<SeedResult> seeds;
  for (const std::string& dataset : covered) {
    const std::string part = set_name(dataset, local_name(set));
    for (const Run& run : system.runs) {
      if (!run.sets.contains(part)) continue;
      auto seed = std::ranges::find(seeds, run.seed, &SeedResult::seed);
      if (seed == seeds.end()) seed = seeds.insert(seed, {run.seed, {}});
      seed->parts.push_back(&run.sets.at(part));
    }
  }
  std::erase_if(seeds, [&](const SeedResult& seed) { return seed.parts.size() < covered.size(); });
  return seeds;
}

std::vector<double> Results::scores(const System& system, const std::string& set,
                                    const std::string& metric) const {
  std::vector<double> values;
  for (const SeedResult& seed : seeds_on(system, set)) {
    double sum = 0;
    for (const SetResult* part : seed.parts) {
      if (!part->scores.contains(metric)) return {};
      sum += part->scores.at(metric).value;
    }
    values.push_back(sum / static_cast<double>(seed.parts.size()));
  }
  return values;
}

std::optional<metrics::Spread> Results::spread(const System& system, const std::string& set,
                                               const std::string& metric) const {
  const std::vector<double> values = scores(system, set, metric);
  if (values.empty()) return std::nullopt;
  return metrics::spread_of(values);
}

}  // namespace attnlab::report
