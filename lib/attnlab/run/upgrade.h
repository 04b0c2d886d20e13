#pragma once

#include <attnlab/run/folder.h>

#include <nlohmann/json_fwd.hpp>

// The run folders of earlier formats. An upgrade is made in memory, so a read-only folder opens,
// and it is saved by replacing one file, so a kill loses nothing.
namespace attnlab {

/// Brings the contents of record.json to today's format; they are null if there is no such file.
/// Returns whether there was anything to do.
bool upgrade_record(nlohmann::json& record, const RunFolder& folder);

/// Removes the files whose contents a saved record has taken over.
void remove_upgraded_files(const RunFolder& folder);

}  // namespace attnlab
