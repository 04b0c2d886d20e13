#pragma once

#include <attnlab/base/error.h>
#include <attnlab/metrics/metric.h>

#include <set>
#include <span>
#include <string>
#include <vector>

// The settings of `evaluate` that follow the references. `given` names the keys that the user or a
// named corpus has set.
namespace attnlab::metrics {

/// A key of `evaluate` whose usual default would misjudge these references, with the value that
/// suits them.
struct SuitedValue {
  std::string key;     ///< "subwords", "nfc", "tokenize" or "metrics".
  std::string value;   ///< As YAML: "bpe", "true", "zh", "[chrf, bleu]".
  std::string reason;  ///< A clause, such as "the references are Chinese".

  void apply_to(ScoringOptions& options) const;
};

/// The keys, other than `given`, whose values in `options` do not suit. There are none for ordinary
/// text under the usual defaults.
std::vector<SuitedValue> suit_references(std::span<const std::vector<std::string>> references,
                                         const ScoringOptions& options,
                                         const std::set<std::string>& given);

/// Throws InputError, at `where`, if no setting can suit: every reference is blank, or the metrics
/// count words in text without spaces. `options` has the suited values.
void require_scorable(std::span<const std::vector<std::string>> references,
                      const ScoringOptions& options, const std::set<std::string>& given,
                      const Location& where = {});

}  // namespace attnlab::metrics
