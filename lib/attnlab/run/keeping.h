#pragma once

#include <attnlab/run/record.h>

// Copies of a finished training.
namespace attnlab {

/// Makes way for more training, and reopens `record`. A finished model, with its scores, stays as
/// a run of its own in earlier/update-N/.
void reopen_run(const RunFolder& folder, RunRecord& record);

/// Gives the reopened or empty folder `to` the finished training of `from`, whose record this is.
/// The translations come along, but no scores.
void copy_training(const RunFolder& from, RunRecord record, const RunFolder& to);

}  // namespace attnlab
