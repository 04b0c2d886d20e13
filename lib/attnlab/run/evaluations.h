#pragma once

#include <attnlab/run/inputs.h>
#include <attnlab/run/record.h>
#include <attnlab/translate/run_model.h>

#include <functional>
#include <string>
#include <vector>

// A translation depends on the weights, a set's sources and `decode`. Its scores add the references
// and `evaluate`. test/ holds the latest translations, and evaluations/ those that they replaced.
namespace attnlab {

/// The sets for which the folder has no translation under the config's `decode`.
std::vector<std::string> untranslated_sets(const RunRecord& record, const RunConfig& config,
                                           const RunTexts& texts, const RunFolder& folder);

/// Whether test/ and the result are what `now` asks for. `before` is the record's config.
bool is_evaluated(const RunRecord& record, const RunConfig& before, const RunConfig& now,
                  const RunTexts& texts, const RunFolder& folder);

/// The run's final model, under the `decode` that is asked for.
using FinalModel = std::function<const RunModel&()>;

/// Brings test/ and the scores of a trained run's record up to date. It translates only what was
/// never translated. Sets that `texts` lacks keep their scores only if the settings are the same.
void evaluate_run(RunRecord& record, const RunConfig& before, const RunConfig& now,
                  const RunTexts& texts, const RunFolder& folder, const FinalModel& model);

/// Enters test/ into an implied record, as made under `config`.
void imply_translations(RunRecord& record, const RunConfig& config, const RunFolder& folder);

/// Copies the translations in `from`'s test/ into `to`'s evaluations/.
void keep_translations(const RunRecord& record, const RunFolder& from, const RunFolder& to);

}  // namespace attnlab
