#include <attnlab/base/error.h>
#include <attnlab/report/comparisons.h>
#include <attnlab/report/metric_names.h>
#include <attnlab/report/text.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace attnlab::report {
namespace {

bool same_measure(const SeedResult& first, const SeedResult& second, const std::string& metric) {
  // The statistics are counted afresh, so the release that ends a signature does not matter.
  const auto settings = [&](const SetResult* result) {
    const std::string& signature = result->scores.at(metric).signature;
    return signature.substr(0, signature.find("|version:"));
  };
  return std::ranges::equal(first.parts, second.parts, [&](const auto* one, const auto* other) {
    return one->scores.contains(metric) && other->scores.contains(metric) &&
           one->text_hash == other->text_hash && settings(one) == settings(other);
  });
}

/// Whether every seed of a system, and at least one, has its statistics on a set.
bool has_evidence(const Results& results, const System& system, const std::string& set,
                  const std::string& metric) {
  const std::vector<SeedResult> seeds = results.seeds_on(system, set);
  const auto is_counted = [&](const SetResult* part) {
    return part->scores.at(metric).statistics.has_value();
  };
  return !seeds.empty() && std::ranges::all_of(seeds, [&](const SeedResult& seed) {
    return same_measure(seed, seeds.front(), metric) && std::ranges::all_of(seed.parts, is_counted);
  });
}

bool can_test(const Results& results, const System& system, const System& baseline,
              const std::string& set, const std::string& metric) {
  const auto has_several = [](const SetResult* part) { return part->lines.size() > 1; };
  return has_evidence(results, system, set, metric) &&
         has_evidence(results, baseline, set, metric) &&
         comparable(results, system, baseline, set, metric) &&
         std::ranges::all_of(results.seeds_on(system, set).front().parts, has_several);
}

metrics::Suite suite_of(const std::vector<SeedResult>& seeds, const std::string& metric) {
  metrics::Suite suite(seeds.front().parts.size());
  for (const SeedResult& seed : seeds) {
    for (size_t part = 0; part < suite.size(); ++part) {
      suite[part].push_back(*seed.parts[part]->scores.at(metric).statistics);
    }
  }
  return suite;
}

void test_metric(Results& results, const std::string& metric) {
  std::vector<metrics::Suite> suites;
  std::vector<metrics::Comparison> comparisons;
  std::vector<metrics::Difference*> places;
  for (const std::string& set : results.sets) {
    std::map<const System*, size_t> index_of;
    const auto add_suite = [&](const System& system) {
      const auto [entry, is_new] = index_of.emplace(&system, suites.size());
      if (is_new) suites.push_back(suite_of(results.seeds_on(system, set), metric));
      return entry->second;
    };
    for (System& system : results.systems) {
      const System* baseline = results.baseline_of(system);
      if (baseline == nullptr || !can_test(results, system, *baseline, set, metric)) continue;
      comparisons.push_back({add_suite(system), add_suite(*baseline)});
      places.push_back(&system.differences[set][metric]);
    }
  }
  if (comparisons.empty()) return;
  // How words were split is already in the statistics.
  const auto found = metrics::compare_suites(*metrics::make_metric(metric), suites, comparisons);
  for (size_t index = 0; index < found.size(); ++index) *places[index] = found[index];
}

}  // namespace

bool comparable(const Results& results, const System& first, const System& second,
                const std::string& set, const std::string& metric) {
  return results.spread(first, set, metric) && results.spread(second, set, metric) &&
         same_measure(results.seeds_on(first, set).front(), results.seeds_on(second, set).front(),
                      metric);
}

void set_baseline(Results& results, const std::string& name) {
  std::vector<std::string> names;
  for (System& system : results.systems) {
    names.push_back(system.name);
    system.baseline = system.name == name ? "" : name;
  }
  results.notes.emplace_back("The baseline was chosen for this report, not declared in the study.");
  if (std::ranges::count(names, name) > 0) return;
  throw InputError({"--baseline"},
                   fmt::format("\"{}\" is not one of: {}", name, fmt::join(names, ", ")));
}

void test_differences(Results& results) {
  for (const std::string& metric : results.metrics) test_metric(results, metric);
}

std::string describe_tests(const Results& results) {
  std::vector<metrics::Difference> differences;
  for (const System& system : results.systems) {
    for (const std::string& set : results.sets) {
      if (const auto* found = system.difference(set, results.lead())) differences.push_back(*found);
    }
  }
  return differences.empty() ? "" : metrics::describe_test(differences);
}

Verdict verdict_of(const Results& results, const System& system, const std::string& set) {
  const metrics::Difference* found = system.difference(set, results.lead());
  if (found == nullptr) return Verdict::untested;
  if (!found->is_significant()) return Verdict::unresolved;
  return (found->delta < 0) == lower_is_better(results.lead()) ? Verdict::better : Verdict::worse;
}

bool is_best(const Results& results, const System& system, const std::string& set) {
  const std::string& metric = results.lead();
  // Means that are printed alike tie.
  const auto merit = [&](const System& one) {
    const double printed = std::stod(fmt::format("{:.2f}", results.spread(one, set, metric)->mean));
    return lower_is_better(metric) ? -printed : printed;
  };
  bool has_rival = false;
  for (const System& other : results.systems) {
    if (&other == &system || !comparable(results, system, other, set, metric)) continue;
    if (merit(other) > merit(system)) return false;
    has_rival = true;
  }
  return has_rival;
}

std::vector<Cohort> cohorts_of(const Results& results) {
  std::vector<Cohort> all;
  for (const std::string& set : results.sets) {
    if (results.is_mean(set)) continue;
    std::vector<Cohort> cohorts;
    for (const System& system : results.systems) {
      if (!has_evidence(results, system, set, results.lead())) continue;
      auto cohort = std::ranges::find_if(cohorts, [&](const Cohort& other) {
        return comparable(results, system, *other.systems.front(), set, results.lead());
      });
      if (cohort == cohorts.end()) {
        const std::string name =
            file_name(cohorts.empty() ? set : fmt::format("{}.{}", set, cohorts.size() + 1));
        const std::string& hash = system.first_run(set)->sets.at(set).text_hash;
        cohort = cohorts.insert(cohorts.end(), {set, name, &results.texts.at(hash)});
      }
      cohort->systems.push_back(&system);
    }
    all.insert(all.end(), cohorts.begin(), cohorts.end());
  }
  return all;
}

}  // namespace attnlab::report
