#pragma once

#include <attnlab/config/load.h>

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
  std::string name;         ///< Safe as a folder's name, and unique in any letter case.
  std::string entry;        ///< The key under `systems` that it came from.
  std::string baseline;     ///< Another system's name; empty if it is its own baseline.
  config::Layers layers;    ///< Its config, but for the seed.
  config::Layers own = {};  ///< Its `set`, and its cell of the grid.
};

struct StudyFile {
  std::vector<StudySystem> systems;
  std::vector<int64_t> seeds;  ///< If empty, each system runs once, with its config's seed.
  std::vector<std::string> notes = {};  ///< Where `--set` may have made a system's name untrue.
};

/// Reads a study and expands its grids. Each `--set` assignment goes to the systems for which
/// `reader` reads its key, and is an InputError if there is none.
StudyFile read_study_file(const std::filesystem::path& file,
                          const std::vector<std::string>& assignments,
                          const config::Reader& reader);

}  // namespace attnlab
