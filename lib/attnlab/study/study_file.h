#pragma once

#include <attnlab/config/load.h>
#include <attnlab/study/protocol.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace attnlab {

inline constexpr size_t most_study_systems = 1000;
inline constexpr size_t most_study_runs = 10'000;

/// One row of a study's table: an entry of `systems`, or one cell of its grid.
struct StudySystem {
  std::string name;           ///< Safe as a folder's name, and unique in any letter case.
  std::string entry;          ///< The key under `systems` that it came from.
  std::string baseline;       ///< Another system's name; empty if it is its own baseline.
  config::Layers layers;      ///< Its config on the first data set, but for the seed.
  config::Layers own = {};    ///< Its `set`, and its cell of the grid.
  size_t dataset_layer = 0;   ///< Which of `layers` is the data set's, if the study names some.
  size_t written_layers = 0;  ///< Those that come before `--set`.
  std::string label = {};     ///< What reports call it, if not its name.
  std::optional<Tune> tune = {};
  bool leaves_tuning = true;  ///< Whether that is left to the study.
  std::optional<config::Node> matched_key = {};
  config::Layers matched = {};  ///< For each data set, once `match_sizes` has found its value.
  std::string mismatch = {};    ///< Why that is not near enough, if it is not.
};

struct StudyFile {
  std::vector<StudySystem> systems;
  std::vector<int64_t> seeds;  ///< If empty, each system runs once, with its config's seed.
  std::vector<std::string> notes = {};  ///< Where `--set` may have made a system's name untrue.
  std::vector<StudyDataset> datasets = {{""}};
  std::vector<size_t> length_groups = {};
  std::vector<std::string> remarks = {};  ///< On what the study has chosen, a sentence each.
  std::string title = {};
  bool tunes_by_default = false;

  /// A system's config on a data set, but for the seed and the tuned values.
  config::Layers layers_of(const StudySystem& system, size_t dataset) const;
};

/// Reads a study and expands its grids. Each `--set` assignment goes to the systems for which
/// `reader` reads its key, and is an InputError if there is none.
StudyFile read_study_file(const std::filesystem::path& file,
                          const std::vector<std::string>& assignments,
                          const config::Reader& reader);

}  // namespace attnlab
