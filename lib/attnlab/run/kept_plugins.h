#pragma once

#include <attnlab/run/record.h>

// The copies of its plugins that a run keeps, so that it outlives their build folder.
namespace attnlab {

/// Copies each loaded plugin that is among `inputs`, unless the folder has it intact.
void keep_plugins(const RunFolder& folder, const Hashes& inputs);

/// Loads the copies, which runs their code: only for a user who has asked. Throws InputError if one
/// is missing, or is not the plugin that the run has on record.
void load_kept_plugins(const RunFolder& folder);

}  // namespace attnlab
