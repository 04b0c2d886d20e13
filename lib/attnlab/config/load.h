#pragma once

#include <attnlab/config/node.h>
#include <attnlab/config/section.h>

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace attnlab::config {

/// Reads a whole config into a typed struct. It runs several times, and its last run counts.
using Reader = std::function<void(Section)>;

/// Maps of settings, each laid over those before it: maps merge, lists replace, and null restores
/// the default.
using Layers = std::vector<Node>;

/// The layers of a file: those of the file that it `extends`, then its own.
Layers file_layers(const std::filesystem::path& file);

/// As `file_layers`, for a map that is already parsed.
Layers map_layers(const Node& map);

/// One layer from a map whose keys are dotted paths. Of two that overlap, the later wins.
Node dotted_layer(const Node& map);

/// The layer of all `--set KEY=VALUE` flags. KEY is dotted and VALUE is YAML; but a key that holds
/// text or a path takes VALUE as typed, unless that is quoted, null or has a line break.
Node set_layer(const std::vector<std::string>& assignments);

/// A key that a reader asked for.
struct Declaration {
  std::string path;
  std::string type;      ///< Such as "integer" or "list of numbers".
  std::string fallback;  ///< As YAML; empty if the key is off unless given.
  std::string allowed;   ///< Such as "at least 1" or "gru, lstm"; empty if anything goes.
  std::string help;
};

/// An inherited key that a later layer left without effect.
struct Dropped {
  std::string path;
  Location where;  ///< Where it was written.
};

/// A config after it was read.
struct Resolved {
  /// Every key that was read, with its value or default. A value knows which it is, and a given one
  /// where it was written. Loading `to_yaml(tree)` gives the same tree.
  Node tree;
  std::vector<Declaration> declarations;
  std::vector<Dropped> dropped;
  std::map<std::string, Affects, std::less<>> effects;  ///< As keys and sections declared them.
  std::set<std::string> from_data;  ///< The keys whose defaults follow the data.

  Affects effect_of(std::string_view path) const;

  /// Whether the user has not set the key.
  bool is_default(std::string_view path) const {
    return tree.find(path) == nullptr || tree.find(path)->is_default;
  }

  /// Whether the key is left to the data.
  bool is_open(const std::string& path) const {
    return from_data.contains(path) && is_default(path);
  }
};

/// Merges `layers` and runs `reader` on the result. Throws InputError for the most telling fault:
/// a bad value, else a given key that was not read, else a failed `Section::require`.
Resolved load(const Layers& layers, const Reader& reader);

/// Tells a study's file from a config's.
bool is_study(const Node& file);

/// The layers of a config's file, with `--set` assignments over them. A study's is refused.
Layers config_layers(const std::filesystem::path& file,
                     const std::vector<std::string>& assignments);

/// The dotted paths in the last layer that `reader` would leave unread.
std::vector<std::string> unread_keys(const Layers& layers, const Reader& reader);

}  // namespace attnlab::config
