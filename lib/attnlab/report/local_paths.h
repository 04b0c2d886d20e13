#pragma once

#include <attnlab/findings/state.h>

#include <filesystem>
#include <map>
#include <string>

namespace attnlab::report {

/// While it lives, a study's state names files without the folders that they lie in on this
/// machine. Two files of one name are told apart by a number.
class LocalPathsHidden {
 public:
  LocalPathsHidden(findings::StudyState& state, const std::filesystem::path& study);
  ~LocalPathsHidden();
  LocalPathsHidden(const LocalPathsHidden&) = delete;
  LocalPathsHidden& operator=(const LocalPathsHidden&) = delete;

  /// Any other message, in the same way.
  std::string hide(std::string message) const;

  /// Only the paths that the settings name, in any text.
  std::string hide_known(std::string text) const;

 private:
  /// Longer paths come before those that they start with.
  std::map<std::string, std::string, std::greater<>> short_names_;
  std::map<std::string*, std::string> originals_;
};

}  // namespace attnlab::report
