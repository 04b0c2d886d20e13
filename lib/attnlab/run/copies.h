#pragma once

#include <attnlab/run/record.h>

// Copies of a training.
namespace attnlab {

/// Makes way for other training, and reopens `record`. A finished model, with its scores, stays as
/// a run of its own in earlier/update-N/.
void reopen_run(const RunFolder& folder, RunRecord& record);

/// Gives the reopened or empty folder `to` all that `from` has, whose record this is.
void copy_run(const RunFolder& from, const RunRecord& record, const RunFolder& to);

}  // namespace attnlab
