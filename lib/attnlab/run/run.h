#pragma once

#include <attnlab/experiment/result.h>
#include <attnlab/run/folder.h>
#include <attnlab/setup/run_config.h>
#include <attnlab/setup/runtime.h>
#include <attnlab/train/interrupt.h>

#include <cstdint>
#include <string>
#include <vector>

namespace attnlab {

class Crew;
class InputReader;

struct RunOptions {
  Runtime runtime;
  bool dev_only = false;           ///< Leaves the test sets unread.
  bool accept_plugins = false;     ///< Those that were rebuilt, if they give the run's dev loss.
  std::string label = "training";  ///< Of the progress bar.
  Crew* crew = nullptr;            ///< The other ranks of a data-parallel run.
};

/// Does whatever the run in `folder` still lacks: vocabulary, training, translations, scores. It
/// mends damaged files where it can. The result has the scores of the sets that were asked for.
///
/// Throws InputError if the folder is stale, RunBusy if another process has it, Interrupted after
/// SIGINT or SIGTERM (a study must then stop too), and std::runtime_error if training diverges.
RunResult execute_run(const RunConfig& config, const RunFolder& folder, const RunOptions& options);

/// What a folder holds, compared with a config.
struct RunStatus {
  enum class Kind : uint8_t {
    missing,     ///< No training was saved there.
    unfinished,  ///< Training, a score or a file is lacking; `execute_run` adds it.
    finished,
    stale,  ///< It holds weights that other settings or data made.
  };
  Kind kind = Kind::missing;
  bool trains = true;                      ///< Whether updates are among what it lacks.
  bool is_recorded = true;                 ///< False for a finished run without a record.json.
  std::vector<std::string> differences{};  ///< Why it is stale, a line each.
  std::vector<std::string> warnings{};     ///< Files that are not the run's, and cannot be mended.
};

/// Writes nothing and builds no model. If the folder exists it reads the data, to hash it.
RunStatus run_status(const RunConfig& config, const RunFolder& folder, InputReader& reader,
                     bool accept_plugins = false);

/// Gives a finished run the record that its files imply, unless another process has the folder.
void record_run(const RunConfig& config, const RunFolder& folder, InputReader& reader);

/// If `folder` lacks the config's training and `twin` has it finished, copies that in place of
/// training again. Returns whether it did. Throws RunBusy if another process has `folder`.
bool share_training(const RunConfig& config, const RunFolder& folder, const RunFolder& twin,
                    const RunOptions& options);

struct RunEstimate {
  int64_t parameters = 0;
  int64_t updates = 0;  ///< If it does not stop early.
  double seconds = 0;   ///< Of those updates.
};

/// A dry run: reads the data, builds the model and times a few real updates. It throws what
/// `execute_run` would throw at its start, and writes only to the corpus cache.
RunEstimate estimate_run(const RunConfig& config, const RunOptions& options);

}  // namespace attnlab
