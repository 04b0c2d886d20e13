#include <attnlab/report/lengths.h>
#include <attnlab/report/metric_names.h>
#include <attnlab/report/trends.h>
#include <fmt/format.h>

#include <algorithm>

namespace attnlab::report {
namespace {

/// A slope is given for so many words, or characters.
constexpr double length_step = 10;

metrics::Course course_of(const Results& results, const System& system, const std::string& set,
                          const std::vector<Bucket>& buckets) {
  metrics::Course course;
  for (const Bucket& bucket : buckets) {
    course.places.push_back(static_cast<double>(bucket.total) /
                            static_cast<double>(bucket.lines.size()) / length_step);
    metrics::Runs& runs = course.groups.emplace_back();
    for (const SeedResult& seed : results.seeds_on(system, set)) {
      runs.push_back(seed.parts.front()->scores.at(results.lead()).statistics->of(bucket.lines));
    }
  }
  return course;
}

}  // namespace

void test_trends(Results& results) {
  std::vector<metrics::Course> courses;
  std::vector<metrics::Comparison> comparisons;
  std::vector<metrics::Difference*> places;
  for (const Cohort& cohort : cohorts_of(results)) {
    for (const char* side : sides) {
      std::vector<Bucket> buckets = group_by_length(results, cohort, side).buckets;
      std::erase_if(buckets,
                    [](const Bucket& one) { return one.lines.size() < sentences_for_a_bucket; });
      if (buckets.size() < 2) continue;
      std::map<const System*, size_t> index_of;
      for (const System* system : cohort.systems) {
        index_of[system] = courses.size();
        courses.push_back(course_of(results, *system, cohort.set, buckets));
      }
      for (System& system : results.systems) {
        const System* baseline = results.baseline_of(system);
        if (!index_of.contains(&system) || !index_of.contains(baseline)) continue;
        comparisons.push_back({index_of.at(&system), index_of.at(baseline)});
        places.push_back(&system.trends[cohort.set][side]);
      }
    }
  }
  const auto found =
      metrics::compare_slopes(*metrics::make_metric(results.lead()), courses, comparisons);
  for (size_t index = 0; index < found.size(); ++index) *places[index] = found[index];
}

Table trends_table(const Results& results, const std::string& set) {
  Table table;
  table.columns = {{"System", false}, {"Baseline", false}, {"Length of", false},
                   {"Slope of Δ"},    {"95% interval"},    {"p (Holm)"}};
  for (const System& system : results.systems) {
    if (!system.trends.contains(set)) continue;
    for (const auto& [side, found] : system.trends.at(set)) {
      table.rows.push_back({system.name, system.baseline, side, fmt::format("{:+.2f}", found.delta),
                            interval_cell(found.low, found.high), p_cell(found.p_adjusted)});
    }
  }
  table.notes = {
      fmt::format("What the difference from the baseline, in {} on {}, gains when the figure's "
                  "length grows by {}: a line "
                  "through the groups of {} sentences or more, tested over seeds and sentences.",
                  metric_title(results.lead()), set, length_step, sentences_for_a_bucket)};
  return table;
}

}  // namespace attnlab::report
