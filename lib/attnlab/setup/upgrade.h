#pragma once

#include <attnlab/config/node.h>

// The configs that earlier formats saved. run/upgrade.h has the rest of their folders.
namespace attnlab {

/// If a run of an earlier format saved this config, adds each key that has come since, with the
/// value that describes that run. A config that someone wrote is left alone, whatever its `format`.
void upgrade_config(config::Node& layer);

/// Whether a config that a run saved has its last key.
bool is_whole_config(const config::Node& saved);

/// Marks the values in a saved config of format 1 that were defaults, which it did not record.
void mark_format_1_defaults(config::Node& saved);

}  // namespace attnlab
