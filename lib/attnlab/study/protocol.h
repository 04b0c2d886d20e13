#pragma once

#include <attnlab/config/load.h>
#include <attnlab/config/space.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// The keys of a study's file that make its comparisons fair: `datasets`, `tune` and
// `match_parameters`.
namespace attnlab {

/// Within a system's folder, beside those of its data sets.
inline constexpr const char* trials_folder = "tuning";

struct StudyDataset {
  std::string name;  ///< Empty in a study without `datasets`, which has just this one.
  config::Node layer = {};
};

std::vector<StudyDataset> read_datasets(const config::Section& root);

struct Tune {
  config::Space space = {};  ///< Empty for the ladder of rates.
  std::optional<size_t> trials = {};
  int64_t seed = 9973;  ///< Of the trials' values and of their training.
  config::Node shortcuts = {};
  Location where = {};

  bool is_ladder() const { return space.empty(); }

  /// The most trials that a ladder may have.
  size_t rungs() const { return trials.value_or(6); }
};

/// From the value of a `tune` key. Nothing for `false`.
std::optional<Tune> read_tune(const config::Node& written);

/// From the value of a `match_parameters` key: the key to move, or nothing for `false`.
std::optional<config::Node> read_matched_key(const config::Node& written);

/// Refuses a value of `key` in any of `layers`, since `chooser` would replace it.
void refuse_given_value(const config::Layers& layers, const std::string& key, const char* chooser);

}  // namespace attnlab
