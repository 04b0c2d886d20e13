#include <attnlab/base/utf8.h>
#include <attnlab/config/load.h>
#include <attnlab/config/parse.h>
#include <attnlab/config/reading.h>
#include <attnlab/config/values.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace attnlab::config {
namespace {

namespace fs = std::filesystem;

constexpr size_t most_extended_files = 32;

template <typename Change>
void change_all(Node& node, const Change& change) {
  change(node);
  for (Node& child : node.children) change_all(child, change);
}

/// Lays `layer` over `map`. A null removes what is under it. With nothing to remove, it stays, so
/// that a misspelt key is still found out.
void overlay(Node& map, const Node& layer) {
  for (const Node& entry : layer.children) {
    const auto old = std::ranges::find(map.children, entry.key, &Node::key);
    if (old == map.children.end()) {
      map.children.push_back(entry);
    } else if (entry.kind == Node::Kind::map && old->kind == Node::Kind::map) {
      const bool had_entries = !old->children.empty();
      overlay(*old, entry);
      if (had_entries && old->children.empty()) map.children.erase(old);
    } else if (entry.kind == Node::Kind::null) {
      map.children.erase(old);
    } else {
      *old = entry;
    }
  }
}

/// Merges the layers one by one. What was read before a layer and is not read after it was made
/// idle by that layer, as the keys of the old `type` are, and is dropped.
Node merge(const Layers& layers, const Reader& reader, std::vector<Dropped>& dropped) {
  Node tree;
  std::set<std::string> used_before;
  for (size_t index = 0; index < layers.size(); ++index) {
    Node layer = layers[index];
    change_all(layer, [&](Node& node) { node.layer = index; });
    if (!layer.where.file.empty()) tree.where = layer.where;
    overlay(tree, layer);
    if (layers.size() == 1) break;

    const std::shared_ptr<Reading> reading = Reading::run(tree, reader);
    std::set<std::string> used_now = reading->lists;
    for (const auto& [path, leaf] : leaves(reading->tree)) {
      if (reading->used(path, *leaf)) {
        used_now.insert(path);
      } else if (leaf->layer < index && used_before.contains(path)) {
        if (leaf->kind != Node::Kind::null) dropped.push_back({path, leaf->where});
        tree.erase(path);
      }
    }
    used_before = std::move(used_now);
  }
  return tree;
}

/// `chain` holds the files that led here.
Layers extended_layers(Node map, std::vector<fs::path> chain) {
  Layers layers;
  if (const Node* extends = map.find("extends"); extends && extends->kind != Node::Kind::null) {
    if (extends->kind != Node::Kind::scalar || extends->text.empty()) {
      throw InputError(extends->where, "extends must be the path of one file");
    }
    const fs::path file = existing_file(*extends);
    std::error_code error;
    const auto is_same = [&](const fs::path& seen) { return fs::equivalent(seen, file, error); };
    if (std::ranges::any_of(chain, is_same)) {
      throw InputError(extends->where, fmt::format("extends forms a cycle: {} extends itself",
                                                   file.filename().string()));
    }
    if (chain.size() >= most_extended_files) {
      throw InputError(extends->where,
                       fmt::format("extends goes over the limit of {} files", most_extended_files));
    }
    chain.push_back(file);
    layers = extended_layers(parse_file(file), std::move(chain));
  }
  map.erase("extends");
  layers.push_back(std::move(map));
  return layers;
}

/// Puts `value` at a dotted path of a layer. Nulls are kept: they act when the layer is merged.
void assign(Node& layer, const std::string& path, const Node& value) {
  if (!value.is_leaf()) {
    for (const Node& child : value.children) {
      assign(layer, join_path(path, escape_key(child.key)), child);
    }
    layer.make(path).typed = value.typed;
    layer.make(path).folder = value.folder;
    return;
  }
  Node& slot = layer.make(path);
  if (value.kind != Node::Kind::map || slot.is_leaf()) {
    std::string key = slot.key;
    slot = value;
    slot.key = std::move(key);
  }
  for (std::string_view part = path; !part.empty(); part = parent_path(part)) {
    layer.find(part)->where = value.where;
  }
}

/// Only the key's reader knows whether it wants YAML or text, so this keeps both.
Node typed_value(const std::string& typed, const Location& where) {
  Node value{.kind = Node::Kind::scalar, .text = typed, .is_string = true};
  try {
    value = parse_yaml(typed, where.file, fs::current_path());
    const bool is_quoted = value.is_string && (typed.starts_with('"') || typed.starts_with('\''));
    const bool has_line_break = typed.find_first_of("\r\n") != std::string::npos;
    if (!is_quoted && !has_line_break && value.kind != Node::Kind::null && value.text != typed) {
      value.typed = typed;
    }
  } catch (const InputError&) {
    if (valid_utf8_length(typed) < typed.size()) throw;
    value.typed = typed;
  }
  change_all(value, [&](Node& node) {
    node.where = where;
    node.folder = fs::current_path();
  });
  return value;
}

/// Throws for a value of `--set` that is not YAML, unless it was read as text.
void require_yaml(const Reading& reading) {
  for (const auto& [path, leaf] : leaves(reading.tree)) {
    if (leaf->typed.empty() || reading.as_typed.contains(path)) continue;
    parse_yaml(leaf->typed, leaf->where.file, {});
  }
}

}  // namespace

Affects Resolved::effect_of(std::string_view path) const {
  for (; !path.empty(); path = parent_path(path)) {
    if (const auto found = effects.find(path); found != effects.end()) return found->second;
  }
  return Affects::weights;
}

Layers file_layers(const fs::path& file) { return extended_layers(parse_file(file), {file}); }

Layers map_layers(const Node& map) { return extended_layers(map, {}); }

Node dotted_layer(const Node& map) {
  Node layer;
  for (const Node& entry : map.children) {
    const std::string& path = entry.key;
    if (path.empty() || path.starts_with('.') || path.ends_with('.') ||
        path.find("..") != std::string::npos ||
        std::cmp_greater(std::ranges::count(path, '.'), most_yaml_depth)) {
      throw InputError(entry.where,
                       fmt::format("\"{}\" is not a dotted key such as model.dropout", path));
    }
    assign(layer, path, entry);
  }
  return layer;
}

Node set_layer(const std::vector<std::string>& assignments) {
  Node map;
  for (const std::string& assignment : assignments) {
    const Location where{"--set " + assignment};
    const size_t equals = assignment.find('=');
    const size_t start = assignment.find_first_not_of(' ', equals + 1);
    if (equals == std::string::npos || start == std::string::npos) {
      throw InputError(where, "expected KEY=VALUE; the value null restores the default");
    }
    Node value =
        typed_value(assignment.substr(start, assignment.find_last_not_of(' ') + 1 - start), where);
    value.key = assignment.substr(0, equals);
    value.key.erase(value.key.find_last_not_of(' ') + 1);
    map.children.push_back(std::move(value));
  }
  return dotted_layer(map);
}

Resolved load(const Layers& layers, const Reader& reader) {
  std::vector<Dropped> dropped;
  const std::shared_ptr<Reading> reading = Reading::run(merge(layers, reader, dropped), reader);
  require_yaml(*reading);
  if (reading->bad_value) throw InputError(*reading->bad_value);
  if (const std::vector<std::string> unread = reading->unread(); !unread.empty()) {
    throw explain_unread(*reading, unread.front(), reader);
  }
  if (reading->failed_requirement) throw InputError(*reading->failed_requirement);
  reading->resolved.dropped = std::move(dropped);
  return std::move(reading->resolved);
}

bool is_study(const Node& file) { return file.find("systems") != nullptr; }

Layers config_layers(const fs::path& file, const std::vector<std::string>& assignments) {
  Layers layers = file_layers(file);
  if (is_study(layers.back())) {
    throw InputError({file.string()}, "this is a study, for `attnlab study`, and not one config");
  }
  if (!assignments.empty()) layers.push_back(set_layer(assignments));
  return layers;
}

std::vector<std::string> unread_keys(const Layers& layers, const Reader& reader) {
  std::vector<Dropped> dropped;
  const std::shared_ptr<Reading> reading = Reading::run(merge(layers, reader, dropped), reader);
  std::vector<std::string> unread = reading->unread();
  std::erase_if(unread, [&](const std::string& path) {
    return reading->tree.find(path)->layer + 1 != layers.size();
  });
  return unread;
}

}  // namespace attnlab::config
