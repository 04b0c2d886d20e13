#pragma once

#include <attnlab/study/redo.h>
#include <attnlab/study/store.h>

namespace attnlab {

/// Compares a plan with the study's folder, and so gives each run its state and its step.
class Survey {
 public:
  /// It writes nothing.
  explicit Survey(StudyPlan& plan);

  /// Reads the folder again and plans the pending runs, makes the moves that their steps call for,
  /// and notes each winner of a tuning. Hold the study's lock.
  void make_way();

  /// Looks at one run's folder, which ends the run if it is finished.
  void look_at(StudyRun& run);

  /// Brings the finished runs' records to today's format, unless another process has them.
  void save_upgrades() const;

  /// Looks at the runs for which another process has saved a result.
  void notice_results();

  /// Takes out of the table the finished runs whose data or folder has changed since they were
  /// seen.
  void notice_changed_data();

  InputReader& reader(const StudyRun& run) { return run.wanted.is_trial ? dev_reader_ : reader_; }
  InputReader& final_reader() { return reader_; }
  int64_t round() const { return redo_.round; }

 private:
  void read_folder();
  void keep_trials_decoding(PlannedSystem& system);
  bool is_superseded(const PlannedSystem& system, const StudyRun& run);
  void plan_pending();
  bool release_waiting();

  StudyPlan& plan_;
  const StudyOptions& options_;
  InputReader reader_;
  InputReader dev_reader_{/*dev_only=*/true};
  RedoLog redo_;
  std::vector<StoredTraining> stored_;
};

}  // namespace attnlab
