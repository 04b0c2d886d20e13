#pragma once

#include <attnlab/base/error.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace attnlab::config {

/// A YAML value and where it was written.
struct Node {
  enum class Kind : uint8_t { null, scalar, list, map };

  Kind kind = Kind::map;
  std::string key = {};             ///< Its name in the map that holds it.
  std::string text = {};            ///< A scalar, as written.
  bool is_string = false;           ///< A scalar that is text whatever it looks like.
  std::vector<Node> children = {};  ///< A list's items or a map's values, in the file's order.
  Location where = {};
  std::filesystem::path folder = {};  ///< What a path written here is relative to.
  size_t layer = 0;                   ///< Which of the merged layers set it.
  bool is_default = false;            ///< Whether the user left it to attnlab, now or in the past.
  /// What `--set` was given, where YAML reads it otherwise or not at all. A key that holds text
  /// takes this.
  std::string typed = {};

  /// The value at a dotted path below this map, or null. The empty path is this node.
  const Node* find(std::string_view path) const;
  Node* find(std::string_view path);

  /// The value at a dotted path, made an empty map if it is missing.
  Node& make(std::string_view path);

  /// Removes the value at a dotted path, if there is one, and the maps that this leaves empty.
  void erase(std::string_view path);

  /// A list's items. Any other value counts as a list of one.
  std::span<const Node> items() const {
    return kind == Kind::list ? std::span(children) : std::span(this, 1);
  }

  /// Whether this is anything but a map with entries.
  bool is_leaf() const { return kind != Kind::map || children.empty(); }
};

/// "a.b" from "a" and "b"; either may be empty.
std::string join_path(std::string_view parent, std::string_view key);

/// A key as one part of a dotted path: a dot of its own is written `\.`.
std::string escape_key(std::string_view key);

/// "a" from "a.b", and "" from "a".
std::string_view parent_path(std::string_view path);

/// Whether `path` is `ancestor` or lies below it.
bool is_within(std::string_view path, std::string_view ancestor);

/// The leaves below a map with their dotted paths, in the file's order.
std::vector<std::pair<std::string, const Node*>> leaves(const Node& map);

/// Block-style YAML that YAML 1.1 and 1.2 parsers read alike.
std::string to_yaml(const Node& node);

/// One line of YAML, as in `[0.9, 0.98]`.
std::string to_flow(const Node& node);

/// A resolved tree as one line of JSON.
std::string to_json(const Node& node);

/// Each scalar or list by its dotted path, as `to_flow` writes it.
std::map<std::string, std::string> flatten(const Node& map);

/// A key whose value differs between two trees. A side that lacks it has "unset".
struct Difference {
  std::string path;
  std::string before;
  std::string after;
};

std::vector<Difference> differences(const Node& before, const Node& after);

}  // namespace attnlab::config
