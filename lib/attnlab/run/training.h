#pragma once

#include <attnlab/run/run.h>
#include <attnlab/translate/run_model.h>

namespace attnlab {

/// Starts, resumes or extends the training in a locked folder, or rebuilds its final model. Leaves
/// `run` with a saved record of finished training, and returns the model.
RunModel train_run(Inspection& run, const RunOptions& options);

/// The run's own vocabularies. If the folder's are missing or another's, they are made again.
corpus::Vocabularies mend_vocabularies(Inspection& run);

/// For a run that is about to begin. `ancestors` are as for `vocabularies_of`.
corpus::Vocabularies make_vocabularies(const RunConfig& config, const corpus::TrainingText& train,
                                       const RunOptions& options,
                                       std::span<const RunConfig> ancestors = {});

/// Enters the config and its inputs as the run's.
void enter_config(Inspection& run);

/// Enters the model's loss and accuracy on the dev set.
void measure_dev(RunResult& result, const RunModel& model, const RunTexts& texts);

}  // namespace attnlab
