#pragma once

#include <attnlab/setup/run_config.h>

#include <filesystem>
#include <string>
#include <vector>

// A key that is left at its default takes the stored value, so a default can change without
// changing a run that was begun. A value that the user gave is never kept that way: leaving it out
// is a change like any other.
namespace attnlab {

/// A resolved config, as a record holds it and as a study hands it to a worker.
struct SavedConfig {
  std::string yaml;
  std::vector<std::string> defaults = {};  ///< The keys that the user did not set.
};

std::vector<std::string> default_keys(const config::Node& tree);

config::Node given_part(config::Node tree);

/// Whether a key is one of those of the vocabulary and of training that follow the data.
bool is_in_recipe(const RunConfig& config, const std::string& key);

/// Those of some defaults that are, or that are not.
config::Node recipe_part(const RunConfig& config, config::Node defaults, bool is_within = true);

SavedConfig saved_form(const RunConfig& config);

/// `file` is named in errors.
RunConfig load_saved(const SavedConfig& saved, const std::filesystem::path& file);

/// What the keys that the user gave would resolve to in a new run.
RunConfig with_todays_defaults(const RunConfig& saved);

/// The defaults that `config` takes from a run that was begun as `saved`: those that have changed
/// since, and those that were chosen from its data. A null stands for a key that it left unset.
config::Node stored_defaults(const RunConfig& saved, const RunConfig& config);

/// Those of `values` that would change `config`.
config::Node departures(const RunConfig& config, const config::Node& values);

/// `config`, with `values` as further defaults, also for keys that it lacks.
RunConfig over_defaults(const RunConfig& config, config::Node values);

/// `config`, with `values` wherever it leaves a key at its default.
RunConfig with_defaults(const RunConfig& config, const config::Node& values);

}  // namespace attnlab
