#pragma once

#include <attnlab/corpus/training_text.h>
#include <attnlab/experiment/result.h>
#include <attnlab/run/run.h>

#include <map>
#include <optional>
#include <string>

namespace attnlab {

/// What a run reads besides its config.
struct RunInputs {
  corpus::TrainingText train;
  std::map<std::string, corpus::ParallelText> sets;  ///< To be scored: "dev", and the test sets.
  std::map<std::string, std::string> hashes;         ///< Of the inputs that training depends on.
  std::map<std::string, std::string> plugins;        ///< Those of them that `plugin_hashes` gives.
};

RunInputs read_inputs(const RunConfig& config, bool dev_only);

/// What a folder holds of the run that a config and its inputs describe.
struct FolderContents {
  RunStatus status;
  std::optional<RunResult> result{};  ///< Once training is over: with the sets scored so far.
};

/// Data is compared by its text, so files may move. A config may train for longer than the
/// folder's, unless the schedule depends on the length, and may name other test sets.
FolderContents inspect_folder(const RunFolder& folder, const RunConfig& config,
                              const RunInputs& inputs);

/// A saved model still translates with a plugin other than the one it was trained with.
void warn_of_changed_plugins(const RunFolder& folder, const RunConfig& config);

/// Writes what `inspect_folder` compares.
void record_inputs(const RunFolder& folder, const RunConfig& config, const RunInputs& inputs);

}  // namespace attnlab
