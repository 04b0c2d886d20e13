#pragma once

#include <attnlab/run/run.h>

#include <functional>
#include <optional>

namespace attnlab {

struct RunModel;

/// Calls `work` with a started runtime. If a launcher started several processes, only rank 0 calls
/// it, with the others as its team; they compute their shares of its updates and return nothing.
/// Throws InputError unless they all have the same `command`.
std::optional<RunResult> with_ranks(const RuntimeOptions& options, const std::string& command,
                                    const std::function<RunResult(RunOptions)>& work);

/// Tells the team what model `run` is.
void brief_team(RankTeam& team, const RunConfig& config, const RunModel& run);

}  // namespace attnlab
