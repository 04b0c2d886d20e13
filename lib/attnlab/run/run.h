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
  std::map<int64_t, double> ceiling = {};  ///< For a trial, as `LossCeiling`.
};

/// Throws InputError, with the reasons, if the folder holds other work.
void require_not_stale(const Inspection& run);

/// Does whatever the run in `folder` still lacks: vocabulary, training, translations, scores. It
/// mends damaged files where it can. The result has the scores of the sets that were asked for.
///
/// Throws InputError if the folder is stale, RunBusy if another process has it, Interrupted after
/// SIGINT or SIGTERM (a study must then stop too), and Diverged, Hopeless or FormulaNotFinite,
/// which the record then tells of.
RunResult execute_run(const RunConfig& config, const RunFolder& folder, const RunOptions& options);

/// Copies the config's training from `source`, unless `folder` has finished its own or holds other
/// work. Returns false if `source` cannot give it. Throws RunBusy if another process has either.
bool take_training(const RunConfig& config, const RunFolder& folder, const RunFolder& source,
                   const RunOptions& options);

/// Throws what the data of a new run, whose config has its choices, would be refused for at its
/// start. It writes only to the corpus cache, where the run then finds its vocabulary and its
/// encoded pairs. `ancestors` are as for `vocabularies_of`.
void check_new_run(const RunConfig& config, const RunInputs& inputs, const RunOptions& options,
                   std::span<const RunConfig> ancestors);

}  // namespace attnlab
