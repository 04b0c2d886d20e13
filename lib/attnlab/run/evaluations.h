#pragma once

#include <attnlab/run/inspection.h>
#include <attnlab/translate/run_model.h>

#include <functional>
#include <string>
#include <vector>

// A translation depends on the weights, a set's sources and `decode`. Its scores add the references
// and `evaluate`. test/ holds the latest translations, and earlier/ those that they replaced.
namespace attnlab {

struct OwedSets {
  std::vector<std::string> all;         ///< Those whose scores or files are to be made,
  std::vector<std::string> need_model;  ///< and among them those that no stored file serves.
  std::vector<std::string> amiss;       ///< The files of test/ that are not those that were scored.
};

/// What a trained run lacks. A score stands if its file is lost and cannot be made again.
OwedSets owed_sets(const Inspection& run);

/// Brings test/ and the scores in a trained run's record up to date. `model` gives the final model.
/// Sets that were left unread keep their scores only if the settings are the same.
void evaluate_run(Inspection& run, const std::function<const RunModel&()>& model);

}  // namespace attnlab
