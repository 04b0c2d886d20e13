#pragma once

#include <attnlab/findings/state.h>
#include <attnlab/metrics/significance.h>

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

// The one table of results, which every test, finding and output reads.
namespace attnlab::findings {

/// A row of the table: one metric, on one set, of one system's run on one data set with one seed.
struct ResultRow {
  const Run* run;
  std::string set;
  std::string metric;
  double value = 0;
  std::string signature;
  std::optional<metrics::Statistics> statistics = {};  ///< Evidence.
};

/// The rows of one system, set and metric, and what is found of them.
struct Score {
  /// [seed][data set]. A mean over data sets has only the seeds that are finished on all of them,
  /// and any other set has one data set.
  std::vector<std::vector<const ResultRow*>> rows;
  std::vector<double> values = {};  ///< By seed.
  metrics::Spread spread = {};
  /// The first seed's text and settings of the metric. Only scores of one measure can be compared.
  std::string measure = {};
  bool is_mixed = false;  ///< Whether some seed has another measure.
  /// Whether it has a rival of its measure and none with a better mean, as far as that is earned.
  bool is_best = false;
  bool has_survivors_only = false;  ///< Whether a seed failed.
  bool is_one_model = false;        ///< One run, or copies of one that trained nothing.
  std::optional<metrics::TestedDifference> difference = {};  ///< From the baseline's.
  /// By side: what that difference gains with each `trend_length` of the sentences.
  std::map<std::string, metrics::TestedDifference> trends = {};

  const Run& first_run() const { return *rows.front().front()->run; }

  /// Whether every seed has its statistics, of one measure.
  bool has_evidence() const;
};

/// A study's state with its table. The table points into the state, so no system or run may be
/// added or removed.
class Results : public StudyState {
 public:
  Results() = default;
  /// Without evidence or tests.
  explicit Results(StudyState state);
  Results(Results&&) = default;
  Results& operator=(Results&&) = default;

  // Each of these is null if there is none. Without a metric, it is the leading one.
  const ResultRow* row(const Run& run, const std::string& set, const std::string& metric) const;
  ResultRow* row(const Run& run, const std::string& set, const std::string& metric);
  const Score* score(const System& system, const std::string& set,
                     const std::string& metric = {}) const;
  Score* score(const System& system, const std::string& set, const std::string& metric = {});
  const metrics::TestedDifference* difference(const System& system, const std::string& set,
                                              const std::string& metric = {}) const;
  const System* baseline_of(const System& system) const;

  /// As `System::shown`; empty if it has none.
  std::string shown_baseline(const System& system) const;

  /// The difference, unless it rests on one model a side or on the seeds that survived.
  const metrics::TestedDifference* earned_difference(const System& system, const std::string& set,
                                                     const std::string& metric = {}) const;

  /// The scores on the sentences that training lacks; nothing if it has none of them.
  static std::optional<metrics::Spread> unseen_spread(const Score& score);

  /// The baseline's score, if the system has one of the same measure.
  const Score* baseline_score(const System& system, const std::string& set,
                              const std::string& metric = {}) const;

  /// Every set that a system has a result on, also those that tables do not show; then the means.
  std::vector<std::string> sets_of(const System& system) const;

  std::map<std::string, SetText> texts;  ///< Evidence, by hash.

 private:
  void add_rows(const Run& run);
  void add_scores(const System& system, const std::string& set);
  void mark_best(const std::string& set, const std::string& metric);

  /// Both by owner, set and metric.
  std::map<std::tuple<const Run*, std::string, std::string>, ResultRow, std::less<>> rows_;
  std::map<std::tuple<const System*, std::string, std::string>, Score, std::less<>> scores_;
  std::map<std::string, const System*> by_name_;
};

/// A measure over some runs; nothing if there is none.
template <typename Number>
std::optional<metrics::Spread> spread_over(const std::vector<const Run*>& runs,
                                           Number RunResult::* measure) {
  if (runs.empty()) return std::nullopt;
  std::vector<double> values;
  values.reserve(runs.size());
  for (const Run* run : runs) values.push_back(static_cast<double>(run->result.*measure));
  return metrics::spread_of(values);
}

}  // namespace attnlab::findings
