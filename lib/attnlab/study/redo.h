#pragma once

#include <attnlab/study/plan.h>

#include <map>
#include <set>
#include <string>
#include <vector>

namespace attnlab {

/// What `--redo` has asked for. It is saved before anything moves, so it holds through a kill.
struct RedoLog {
  int64_t round = 0;  ///< Each `--redo` starts a new one.
  /// The last round of each `design_hash`, which keeps a system from its twins' earlier weights. It
  /// holds under another name, and not for other settings.
  std::map<std::string, int64_t> designs = {};
  std::set<std::string> moving = {};  ///< The runs that may not have moved yet,
  std::string place = {};             ///< and where they go.

  /// No training from before this round serves the system.
  int64_t least_round(const PlannedSystem& system) const;
};

/// The systems that `--redo` names, by their own name or their grid's, and those that start from
/// them.
std::set<const PlannedSystem*> redone_systems(const StudyPlan& plan);

RedoLog read_redo_log(const std::filesystem::path& study);

/// Moves aside the runs of those systems, and any that a killed `--redo` left in place.
void carry_out_redo(const StudyPlan& plan);

}  // namespace attnlab
