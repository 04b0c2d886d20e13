#pragma once

#include <attnlab/run/inputs.h>
#include <attnlab/run/record.h>
#include <attnlab/run/run.h>

#include <string>
#include <vector>

namespace attnlab {

/// What a folder holds of the run that a config and its inputs describe.
struct FolderContents {
  RunStatus status;
  RunRecord record{};        ///< Unless the run is missing or stale, as is the config.
  RunConfig config{};        ///< The record's.
  bool is_recorded = false;  ///< False if the record is only implied by the folder's files.
  bool has_model = false;    ///< Whether model.safetensors holds the run's final weights.
  bool rebuilds = false;     ///< Whether a checkpoint has to give them again.
  std::vector<std::string> damage{};   ///< What `execute_run` will mend.
  std::vector<std::string> plugins{};  ///< The parts that have been rebuilt, and await a test.
};

/// Writes nothing. Data is compared by its text, so files may move.
FolderContents inspect_folder(const RunFolder& folder, const RunConfig& config,
                              const RunInputs& inputs, bool accept_plugins);

}  // namespace attnlab
