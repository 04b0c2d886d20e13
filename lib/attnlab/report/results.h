#pragma once

#include <attnlab/metrics/significance.h>

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

// Members that are marked as evidence stay empty until `add_evidence` (archive.h) reads them.
namespace attnlab::report {

struct Score {
  double value = 0;
  std::string signature;
  std::optional<metrics::Statistics> statistics = {};  ///< Evidence.
};

struct SetResult {
  std::map<std::string, Score> scores;  ///< By metric.
  std::string text_hash;                ///< Tells apart two sets that share a name.
  int64_t capped = 0;                   ///< Outputs that reached the cap on their length.
  std::string alignment = {};  ///< With AER: the flags of `attnlab align` that give its links.
  std::vector<std::string> lines = {};  ///< Evidence: the translations.
};

/// The rows of metrics.jsonl.
using TrainingLog = std::vector<std::map<std::string, double>>;

/// Values as YAML, by dotted key.
using Settings = std::map<std::string, std::string>;

/// The shortest and the longest sentence, by "source words", "target characters" and so on.
using LengthRanges = std::map<std::string, std::array<size_t, 2>>;

/// A finished run.
struct Run {
  int64_t seed = 0;
  std::string dir;  ///< Relative to the study's folder.
  int64_t parameters = 0;
  int64_t updates = 0;
  int64_t target_tokens = 0;
  bool stopped_early = false;
  double train_seconds = 0;
  double dev_perplexity = 0;
  std::map<std::string, SetResult> sets;  ///< By `set_name`.
  std::map<std::string, bool> fused;      ///< By attention site.
  std::string machine;                    ///< Its hardware, threads and build.
  std::string record;                     ///< The text of its result.json.
  std::string hardware = {};              ///< Its processor, device and precision.
  std::string dataset = {};
  Settings settings = {};              ///< Those that differ from its system's; empty if unset.
  LengthRanges training_lengths = {};  ///< Empty if they are not known.
  TrainingLog log = {};                ///< Evidence.
};

/// A run that has no place in the table.
struct Gap {
  int64_t seed = 0;
  std::string dir;
  std::string status;  ///< "pending", "failed" or "stale".
  std::string cause;
  std::string dataset = {};
  TrainingLog log = {};  ///< Evidence, of a pending run that has started.
};

struct Trial {
  Settings values;
  std::string status;  ///< "finished", "diverged", or as a gap's.
  double dev = 0;      ///< If it is finished: the mean over the data sets.
  double train_seconds = 0;
};

struct Tuning {
  std::vector<Trial> trials = {};  ///< Empty for a system that is not tuned.
  std::string metric = {};
  int64_t seed = 0;
  Settings shortcuts = {};              ///< What the trials set, to be cheaper.
  Settings winner = {};                 ///< Empty until every trial has ended.
  std::vector<std::string> edges = {};  ///< The keys in which no trial lies beyond the winner.
};

struct System {
  std::string name;
  std::string baseline = {};  ///< Empty if it is compared with none.
  std::vector<Run> runs = {};
  std::vector<Gap> gaps = {};
  Settings settings = {};               ///< On the first data set, without the seed.
  std::set<std::string> defaults = {};  ///< The keys that the user did not set.
  Tuning tuning = {};
  /// By set and metric, after `test_differences`.
  std::map<std::string, std::map<std::string, metrics::Difference>> differences = {};
  /// By set and side, after `test_trends`: what the difference gains with each 10 units of length.
  std::map<std::string, std::map<std::string, metrics::Difference>> trends = {};

  /// The first run that has a result on a set, or null.
  const Run* first_run(const std::string& set) const;

  /// The test against its baseline, or null.
  const metrics::Difference* difference(const std::string& set, const std::string& metric) const;
};

/// The sentences of a set.
struct SetText {
  std::vector<std::string> sources;
  std::vector<std::vector<std::string>> references;  ///< [reference][sentence]
  std::vector<std::string> links = {};               ///< Gold word links, if it has them.
};

/// Stands for a data set in the name of a mean over them all, as in "mean/test".
inline constexpr const char* mean_dataset = "mean";

/// "test", or with a data set "hun/test".
std::string set_name(const std::string& dataset, const std::string& set);

/// One seed's results on a set: one for each data set if the set is a mean, and else just one.
struct SeedResult {
  int64_t seed = 0;
  std::vector<const SetResult*> parts;
};

struct Results {
  std::vector<System> systems;
  std::vector<std::string> sets;  ///< Those that the table shows, in order, and any means last.
  std::vector<std::string> notes;
  std::vector<std::string> metrics = {"bleu", "chrf"};  ///< The first leads.
  std::vector<std::string> datasets = {};
  std::vector<size_t> length_groups = {};  ///< Where each but the first starts, if the study says.
  std::map<std::string, SetText> texts = {};  ///< Evidence, by hash.

  const std::string& lead() const { return metrics.front(); }

  /// The system's baseline, or null.
  const System* baseline_of(const System& system) const;

  /// The two parts of a `set_name`.
  std::string dataset_of(const std::string& set) const;
  std::string local_name(const std::string& set) const;
  bool is_mean(const std::string& set) const { return dataset_of(set) == mean_dataset; }

  /// The sets by which systems are judged: the means if there are any, and else all.
  std::vector<std::string> main_sets() const;

  /// A system's finished runs on the data sets that a set covers.
  std::vector<const Run*> runs_for(const System& system, const std::string& set) const;

  /// A mean has only the seeds that are finished on every data set.
  std::vector<SeedResult> seeds_on(const System& system, const std::string& set) const;

  /// The score of each of those seeds; none unless all have the metric.
  std::vector<double> scores(const System& system, const std::string& set,
                             const std::string& metric) const;
  std::optional<metrics::Spread> spread(const System& system, const std::string& set,
                                        const std::string& metric) const;
};

/// A measure over some runs; nothing if there is none.
template <typename Number>
std::optional<metrics::Spread> spread_over(const std::vector<const Run*>& runs,
                                           Number Run::* measure) {
  if (runs.empty()) return std::nullopt;
  std::vector<double> values;
  values.reserve(runs.size());
  for (const Run* run : runs) values.push_back(static_cast<double>(run->*measure));
  return metrics::spread_of(values);
}

}  // namespace attnlab::report
