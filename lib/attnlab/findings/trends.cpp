#include <attnlab/findings/lengths.h>
#include <attnlab/findings/metric_names.h>
#include <attnlab/findings/trends.h>

#include <algorithm>
#include <numeric>

namespace attnlab::findings {
namespace {

metrics::Course course_of(const Score& score, const std::vector<Bucket>& buckets) {
  metrics::Course course;
  for (const Bucket& bucket : buckets) {
    const size_t total = std::reduce(bucket.lengths.begin(), bucket.lengths.end());
    course.places.push_back(static_cast<double>(total) / static_cast<double>(bucket.lines.size()) /
                            trend_length);
    course.groups.push_back(statistics_in(bucket, score));
  }
  return course;
}

}  // namespace

void test_trends(Results& results) {
  std::vector<metrics::Course> courses;
  std::vector<metrics::Comparison> comparisons;
  std::vector<metrics::TestedDifference*> places;
  for (const Cohort& cohort : cohorts_of(results)) {
    for (const char* side : sides) {
      std::vector<Bucket> buckets = group_by_length(results, cohort, side).buckets;
      std::erase_if(buckets,
                    [](const Bucket& one) { return one.lines.size() < sentences_for_a_bucket; });
      if (buckets.size() < 2) continue;
      std::map<const System*, size_t> index_of;
      for (const System* system : cohort.systems) {
        index_of[system] = courses.size();
        courses.push_back(course_of(*results.score(*system, cohort.set), buckets));
      }
      for (const System* system : cohort.systems) {
        const auto baseline = index_of.find(results.baseline_of(*system));
        if (baseline == index_of.end() || results.earned_difference(*system, cohort.set) == nullptr)
          continue;
        comparisons.push_back({index_of.at(system), baseline->second});
        places.push_back(&results.score(*system, cohort.set)->trends[side]);
      }
    }
  }
  const auto found =
      metrics::compare_slopes(*metrics::make_metric(results.lead()), courses, comparisons);
  for (size_t index = 0; index < found.size(); ++index) *places[index] = found[index];
}

}  // namespace attnlab::findings
