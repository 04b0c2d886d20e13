#pragma once

#include <attnlab/metrics/significance.h>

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
  Score bleu;
  Score chrf;
  std::string text_hash;                ///< Tells apart two sets that share a name.
  std::vector<std::string> lines = {};  ///< Evidence: the translations.
};

/// The rows of metrics.jsonl.
using TrainingLog = std::vector<std::map<std::string, double>>;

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
  std::map<std::string, SetResult> sets;
  std::map<std::string, bool> fused;  ///< By attention site.
  std::string machine;                ///< Its processor, precision, threads and build.
  std::string record;                 ///< The text of its result.json.
  TrainingLog log = {};               ///< Evidence.
};

/// A run that has no place in the table.
struct Gap {
  int64_t seed = 0;
  std::string dir;
  std::string status;  ///< "pending", "failed" or "stale".
  std::string cause;
  TrainingLog log = {};  ///< Evidence, of a pending run that has started.
};

/// A system's tests against its baseline on one set.
struct Differences {
  metrics::Difference bleu;
  metrics::Difference chrf;
};

struct System {
  std::string name;
  std::string baseline = {};  ///< Empty if it is compared with none.
  std::vector<Run> runs = {};
  std::vector<Gap> gaps = {};
  std::map<std::string, std::string> settings = {};     ///< By dotted key, without the seed.
  std::set<std::string> defaults = {};                  ///< The keys that the user did not set.
  std::map<std::string, Differences> differences = {};  ///< By set, after `test_differences`.

  /// The first run's result on a set, or null.
  const SetResult* first_result(const std::string& set) const;
};

/// The sentences of a set.
struct SetText {
  std::vector<std::string> sources;
  std::vector<std::vector<std::string>> references;  ///< [reference][sentence]
};

struct Results {
  std::vector<System> systems;
  std::vector<std::string> sets;  ///< Those that the table shows, in order.
  std::vector<std::string> notes;
  std::map<std::string, SetText> texts = {};  ///< Evidence, by hash.

  /// The system's baseline, or null.
  const System* baseline_of(const System& system) const;
};

/// A metric, and where its numbers are kept.
struct MetricSlot {
  const char* key;   ///< In files.
  const char* name;  ///< For people.
  Score SetResult::* score;
  metrics::Difference Differences::* difference;
};
inline constexpr MetricSlot bleu_slot{"bleu", "BLEU", &SetResult::bleu, &Differences::bleu};
inline constexpr MetricSlot chrf_slot{"chrf", "chrF", &SetResult::chrf, &Differences::chrf};

/// A measure over a system's finished runs; nothing if there is none.
template <typename Number>
std::optional<metrics::Spread> spread_over(const System& system, Number Run::* measure) {
  if (system.runs.empty()) return std::nullopt;
  std::vector<double> values;
  values.reserve(system.runs.size());
  for (const Run& run : system.runs) values.push_back(static_cast<double>(run.*measure));
  return metrics::spread_of(values);
}
std::optional<metrics::Spread> spread_over(const System& system, const std::string& set,
                                           Score SetResult::* metric);

}  // namespace attnlab::report
