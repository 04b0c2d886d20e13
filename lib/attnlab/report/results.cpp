#include <attnlab/report/results.h>

#include <algorithm>

namespace attnlab::report {

const SetResult* System::first_result(const std::string& set) const {
  return runs.empty() || !runs.front().sets.contains(set) ? nullptr : &runs.front().sets.at(set);
}

const System* Results::baseline_of(const System& system) const {
  const auto found = std::ranges::find(systems, system.baseline, &System::name);
  return found == systems.end() ? nullptr : &*found;
}

std::optional<metrics::Spread> spread_over(const System& system, const std::string& set,
                                           Score SetResult::* metric) {
  std::vector<double> values;
  for (const Run& run : system.runs) {
    if (run.sets.contains(set)) values.push_back((run.sets.at(set).*metric).value);
  }
  if (values.empty()) return std::nullopt;
  return metrics::spread_of(values);
}

}  // namespace attnlab::report
