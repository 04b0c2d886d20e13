#pragma once

#include <attnlab/base/file_lock.h>
#include <attnlab/study/plan.h>

#include <functional>

namespace attnlab {

/// Does a plan's pending runs, and calls `save` at the start and after each. Other processes may be
/// doing the same in the same folder: a run goes to whoever locks it first, and is taken over if
/// that process dies.
void run_pending(StudyPlan& plan, const StudyOptions& options, const std::function<void()>& save);

/// Hold this while you write a study's own files. It first brings the plan up to date with the runs
/// that other processes have finished, so that no process saves less than another did.
class StudyLock {
 public:
  StudyLock(StudyPlan& plan, const StudyOptions& options);

 private:
  FileLock lock_;
};

/// The exit code of a worker that found its run locked.
inline constexpr int worker_found_busy = 75;

}  // namespace attnlab
