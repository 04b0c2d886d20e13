#pragma once

#include <attnlab/study/plan.h>

#include <map>
#include <string>
#include <vector>

namespace attnlab {

/// How the runs of a plan depend on each other. A run may start from another's weights; and twins,
/// which differ only in evaluation, share one training. The plan must outlive this.
class Kinship {
 public:
  /// Runs in `study` that the plan no longer names count as twins too, as after a renaming.
  Kinship(const StudyPlan& plan, const std::filesystem::path& study);

  /// The run whose weights `run` starts from, or null.
  const StudyRun* parent_of(const StudyRun& run) const;

  /// Whether the run needs training that another pending run has to do first.
  bool must_wait(const StudyRun& run) const;

  /// The folders that may hold the run's training, finished.
  std::vector<RunFolder> trained_twins(const StudyRun& run) const;

 private:
  std::map<std::string, const StudyRun*> by_dir_;
  std::map<std::string, std::vector<const StudyRun*>> by_training_;
  std::map<std::string, std::vector<RunFolder>> unplanned_;
};

/// Makes `train.init_from` of `layers`, if it is the name of one of the `systems`, that system's
/// run on this data set with this seed. Returns the run's `dir`, or nothing.
std::string resolve_start(config::Layers& layers, const std::vector<StudySystem>& systems,
                          const std::string& dataset, std::optional<int64_t> seed,
                          const std::filesystem::path& study);

/// Refuses runs that start from each other, and passes `redo` on to those that start from a run
/// that has it.
void check_lineage(StudyPlan& plan);

/// A run is stale if the one that it starts from is.
void pass_on_staleness(StudyPlan& plan);

}  // namespace attnlab
