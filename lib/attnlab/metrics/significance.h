#pragma once

#include <attnlab/metrics/metric.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace attnlab::metrics {

/// One system's outputs on a test set, one for each training seed.
using Runs = std::vector<Statistics>;

struct Spread {
  double mean = 0;
  std::optional<double> deviation;  ///< The sample standard deviation; absent for one value.
};

/// `values` must not be empty.
Spread spread_of(std::span<const double> values);

/// The corpus score of each run.
std::vector<double> run_scores(const Metric& metric, const Runs& runs);

/// A declared comparison, as two indices into a list of systems.
struct Comparison {
  size_t system = 0;
  size_t baseline = 0;
};

inline constexpr double significance_level = 0.05;

struct TestedDifference {
  double delta = 0;  ///< The system's mean score minus the baseline's.
  double low = 0;    ///< With `high`, a 95% interval for `delta`, not adjusted for multiplicity.
  double high = 0;
  double p = 1;           ///< Two-sided.
  double p_adjusted = 1;  ///< By Holm's method, over all the comparisons of one call.
  /// False if each side has a single run, so that the test covers the choice of sentences only.
  bool covers_seeds = false;
  /// True if just one side has a single run; it is assumed to vary as much as the other side.
  bool borrows_deviation = false;
  /// The smallest true gap that would give `p_adjusted` < 0.05 in about 80% of repetitions.
  double detectable = 0;
  /// Whether twice the seeds would lower `detectable` more than twice the sentences would.
  bool needs_seeds = true;

  bool is_significant() const { return p_adjusted < significance_level; }
};

/// Tests each comparison against the noise of both training seeds and test sentences, by the method
/// in docs/metrics.md. Every run of a compared system must cover the same sentences, at least two.
std::vector<TestedDifference> compare_systems(const Metric& metric, std::span<const Runs> systems,
                                              std::span<const Comparison> comparisons);

/// One system on several data sets, [data set][seed]. Each data set has the same seeds, in order.
using Suite = std::vector<Runs>;

/// As `compare_systems`, for the mean of a system's scores over its data sets.
std::vector<TestedDifference> compare_suites(const Metric& metric, std::span<const Suite> systems,
                                             std::span<const Comparison> comparisons);

/// One system on groups of sentences that lie along an axis, such as their length.
struct Course {
  Suite groups;
  std::vector<double> places;  ///< Of each group; not all equal.
};

/// As `compare_systems`, for the least-squares slope of a system's scores along that axis.
std::vector<TestedDifference> compare_slopes(const Metric& metric, std::span<const Course> systems,
                                             std::span<const Comparison> comparisons);

/// For a table's footer: names the test behind `differences`, and says what it cannot show.
std::string describe_test(std::span<const TestedDifference> differences);

}  // namespace attnlab::metrics
