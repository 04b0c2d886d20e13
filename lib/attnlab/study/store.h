#pragma once

#include <attnlab/study/work.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

// What a study's folder holds.
namespace attnlab {

/// Nothing if the folder has no run, or one that cannot be read, as when it needs another plugin.
std::optional<StoredTraining> read_stored(const std::filesystem::path& study,
                                          const std::string& dir);

/// Every run below the study's folder, at any depth, and any in `dirs`, which may be links.
std::vector<StoredTraining> read_store(const std::filesystem::path& study,
                                       std::set<std::string> dirs);

/// A free place for what is set aside at one time, relative to the study's folder.
std::string free_earlier_dir(const std::filesystem::path& study);

/// Moves the runs in `dirs` that are there into the study's folder `place`.
void move_runs(const std::filesystem::path& study, const std::vector<std::string>& dirs,
               const std::string& place);

/// What `--redo` has asked for. It is saved before anything moves, so it holds through a kill.
struct RedoLog {
  int64_t round = 0;                            ///< How often the flag was given.
  std::map<std::string, int64_t> systems = {};  ///< The last round of each, by name,
  std::map<std::string, int64_t> hashes = {};   ///< and of each training that was moved aside.
  std::vector<std::string> moving = {};         ///< The runs that may not have moved yet,
  std::string place = {};                       ///< and where they go.

  static RedoLog of(const std::filesystem::path& study);

  int64_t least_round(const std::string& system, const std::string& hash) const;

  /// Saves the log, and makes any moves that it still has.
  void carry_out(const std::filesystem::path& study);
};

}  // namespace attnlab
