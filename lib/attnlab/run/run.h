#pragma once

#include <attnlab/run/inspection.h>
#include <attnlab/setup/runtime.h>
#include <attnlab/train/interrupt.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace attnlab {

class RankTeam;

/// What a new run of a study takes from those that have begun.
struct Inheritance {
  config::Node defaults = {};  ///< That they have kept.
  /// Whether one is of its own system. It goes on as that began, so its data is not judged afresh.
  bool from_own_system = false;
};

struct RunOptions {
  Runtime runtime;
  bool dev_only = false;           ///< Leaves the test sets unread.
  bool accept_plugins = false;     ///< Those that were rebuilt, if they give the run's dev loss.
  std::string label = "training";  ///< Of the progress bar.
  int64_t round = 0;               ///< For the record of a new training.
  RankTeam* team = nullptr;        ///< The other ranks of a data-parallel run.
  Inheritance inherited = {};
};

/// Does whatever the run in `folder` still lacks: vocabulary, training, translations, scores. It
/// mends damaged files where it can. The result has the scores of the sets that were asked for.
///
/// Throws InputError if the folder is stale, RunBusy if another process has it, Interrupted after
/// SIGINT or SIGTERM (a study must then stop too), and Diverged or FormulaNotFinite, which the
/// record then tells of.
RunResult execute_run(const RunConfig& config, const RunFolder& folder, const RunOptions& options);

/// Copies the config's training from `source`, unless `folder` has finished its own or holds other
/// work. Returns false if `source` cannot give it. Throws RunBusy if another process has either.
bool take_training(const RunConfig& config, const RunFolder& folder, const RunFolder& source,
                   const RunOptions& options);

/// Throws what the data of a new run would be refused for at its start. It writes only to the
/// corpus cache, where the run then finds its vocabulary and its encoded pairs. `ancestors` are as
/// for `vocabularies_of`.
void check_new_run(const RunConfig& config, const RunInputs& inputs, const RunOptions& options,
                   std::span<const RunConfig> ancestors);

struct RunEstimate {
  int64_t parameters = 0;
  int64_t updates = 0;  ///< If it does not stop early.
  double seconds = 0;   ///< Of those updates.
};

/// A dry run: reads the data, builds the model and times a few real updates. It throws what
/// `execute_run` would throw at its start, and writes only to the corpus cache. `ancestors` are as
/// for `vocabularies_of`.
RunEstimate estimate_run(const RunConfig& config, const RunOptions& options,
                         std::span<const RunConfig> ancestors = {});

}  // namespace attnlab
