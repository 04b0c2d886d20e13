#pragma once

#include <attnlab/run/inputs.h>

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <utility>

namespace attnlab {

/// The recipes with which a study's runs were begun. A run that is yet to begin takes that of the
/// runs that were given the same keys on the same text, or it could not be compared with them.
class StoredRecipes {
 public:
  StoredRecipes() = default;

  /// It passes over the folders of the systems in `ignored`, and all that was set aside.
  StoredRecipes(const std::filesystem::path& study, const std::set<std::string>& ignored);

  /// The defaults in which that recipe departs from today's. The system's own runs come first.
  config::Node kept_for(const std::string& system, const RunConfig& config,
                        InputReader& reader) const;

 private:
  /// By the system that has it, or "" for any, and by what it is chosen by.
  std::map<std::pair<std::string, std::string>, config::Node> by_key_;
};

}  // namespace attnlab
