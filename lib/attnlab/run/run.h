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

struct RunOptions {
  Runtime runtime;
  bool dev_only = false;           ///< Leaves the test sets unread.
  std::string label = "training";  ///< Of the progress bar.
  Crew* crew = nullptr;            ///< The other ranks of a data-parallel run.
};

/// Does whatever the run in `folder` still lacks: vocabulary, training, translations, scores.
///
/// Throws InputError if the folder is stale, RunBusy if another process has it, Interrupted after
/// SIGINT or SIGTERM (a study must then stop too), and std::runtime_error if training diverges.
RunResult execute_run(const RunConfig& config, const RunFolder& folder, const RunOptions& options);

/// What a folder holds, compared with a config.
struct RunStatus {
  enum class Kind : uint8_t {
    missing,     ///< No run was started there.
    unfinished,  ///< Training or a set's score is missing; `execute_run` adds it.
    finished,
    stale,  ///< It holds a run of other settings or data.
  };
  Kind kind = Kind::missing;
  std::vector<std::string> differences{};  ///< Why it is stale, a line each.
};

/// Writes nothing and builds no model. Unless the run is missing it reads the data, to hash it.
RunStatus run_status(const RunConfig& config, const RunFolder& folder, bool dev_only);

struct RunEstimate {
  int64_t parameters = 0;
  int64_t updates = 0;  ///< If it does not stop early.
  double seconds = 0;   ///< Of those updates.
};

/// A dry run: reads the data, builds the model and times a few real updates. It throws what
/// `execute_run` would throw at its start, and writes only to the corpus cache.
RunEstimate estimate_run(const RunConfig& config, const RunOptions& options);

}  // namespace attnlab
