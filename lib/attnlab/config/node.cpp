#include <attnlab/config/node.h>
#include <attnlab/config/values.h>
#include <fmt/format.h>
#include <yaml-cpp/emitter.h>

#include <algorithm>
#include <array>

namespace attnlab::config {
namespace {

/// Removes the first key from a dotted path and returns it.
std::string take_key(std::string_view& path) {
  std::string key;
  size_t at = 0;
  for (; at < path.size() && path[at] != '.'; ++at) {
    if (path[at] == '\\' && at + 1 < path.size()) ++at;
    key += path[at];
  }
  path.remove_prefix(std::min(at + 1, path.size()));
  return key;
}

void add_leaves(const Node& map, const std::string& path,
                std::vector<std::pair<std::string, const Node*>>& found) {
  for (const Node& child : map.children) {
    std::string child_path = join_path(path, escape_key(child.key));
    if (child.is_leaf()) {
      found.emplace_back(std::move(child_path), &child);
    } else {
      add_leaves(child, child_path, found);
    }
  }
}

enum class Style : uint8_t { block, flow, json };

/// Text is bare only where no parser could take it for anything else. The emitter alone would leave
/// `no` and `010` bare, and leave unescaped what YAML 1.1 forbids or takes for a line end.
void emit_text(YAML::Emitter& out, const std::string& text, Style style) {
  static constexpr std::array<std::string_view, 9> words = {"y",   "n",    "yes",   "no",  "on",
                                                            "off", "true", "false", "null"};
  const std::string lowered = lowercase(text);
  const bool bare =
      lowered.find_first_of("abcdefghijklmnopqrstuvwxyz/") == 0 &&
      lowered.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_/.-") == std::string::npos &&
      std::ranges::find(words, lowered) == words.end();
  if (!bare || style == Style::json) out << YAML::DoubleQuoted;
  for (const char* odd : {"\x7f", "\u2028", "\u2029"}) {
    if (style != Style::json && text.find(odd) != std::string::npos) out << YAML::EscapeNonAscii;
  }
  out << text;
}

void emit(YAML::Emitter& out, const Node& node, Style style) {
  if (node.kind == Node::Kind::null) {
    out << YAML::LowerNull << YAML::Null;
  } else if (node.kind == Node::Kind::scalar && node.is_string) {
    emit_text(out, node.text, style);
  } else if (node.kind == Node::Kind::scalar) {
    out << node.text;
  } else {
    const bool is_map = node.kind == Node::Kind::map;
    if (style != Style::block || node.is_leaf()) out << YAML::Flow;
    out << (is_map ? YAML::BeginMap : YAML::BeginSeq);
    for (const Node& child : node.children) {
      if (is_map) emit_text(out, child.key, style);
      emit(out, child, style);
    }
    out << (is_map ? YAML::EndMap : YAML::EndSeq);
  }
}

std::string written(const Node& node, Style style) {
  YAML::Emitter out;
  if (style == Style::json) out.SetOutputCharset(YAML::EscapeAsJson);
  emit(out, node, style);
  return out.c_str();
}

}  // namespace

const Node* Node::find(std::string_view path) const {
  if (path.empty()) return this;
  if (kind != Kind::map) return nullptr;
  const auto child = std::ranges::find(children, take_key(path), &Node::key);
  return child == children.end() ? nullptr : child->find(path);
}

Node* Node::find(std::string_view path) {
  return const_cast<Node*>(std::as_const(*this).find(path));
}

Node& Node::make(std::string_view path) {
  if (path.empty()) return *this;
  if (kind != Kind::map) *this = Node{.key = key, .where = where};
  const std::string first = take_key(path);
  const auto child = std::ranges::find(children, first, &Node::key);
  if (child != children.end()) return child->make(path);
  return children.emplace_back(Node{.key = first}).make(path);
}

void Node::erase(std::string_view path) {
  if (kind != Kind::map) return;
  const auto child = std::ranges::find(children, take_key(path), &Node::key);
  if (child == children.end() || child->find(path) == nullptr) return;
  if (!path.empty()) child->erase(path);
  if (path.empty() || child->children.empty()) children.erase(child);
}

std::string join_path(std::string_view parent, std::string_view key) {
  return fmt::format("{}{}{}", parent, parent.empty() || key.empty() ? "" : ".", key);
}

std::string escape_key(std::string_view key) {
  std::string escaped;
  for (const char letter : key) {
    if (letter == '.' || letter == '\\') escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string_view parent_path(std::string_view path) {
  size_t last_dot = 0;
  for (size_t at = 0; at < path.size(); at += path[at] == '\\' ? 2 : 1) {
    if (path[at] == '.') last_dot = at;
  }
  return path.substr(0, last_dot);
}

bool is_within(std::string_view path, std::string_view ancestor) {
  return ancestor.empty() || path == ancestor ||
         (path.starts_with(ancestor) && path[ancestor.size()] == '.');
}

std::vector<std::pair<std::string, const Node*>> leaves(const Node& map) {
  std::vector<std::pair<std::string, const Node*>> found;
  add_leaves(map, "", found);
  return found;
}

std::string to_yaml(const Node& node) { return written(node, Style::block) + '\n'; }
std::string to_flow(const Node& node) { return written(node, Style::flow); }
std::string to_json(const Node& node) { return written(node, Style::json); }

std::map<std::string, std::string> flatten(const Node& map) {
  std::map<std::string, std::string> flat;
  for (const auto& [path, leaf] : leaves(map)) flat.emplace(path, to_flow(*leaf));
  return flat;
}

std::vector<Difference> differences(const Node& before, const Node& after) {
  std::map<std::string, Difference> by_path;
  for (const auto& [path, value] : flatten(before)) by_path[path] = {path, value, "unset"};
  for (const auto& [path, value] : flatten(after)) {
    by_path.try_emplace(path, Difference{path, "unset", ""}).first->second.after = value;
  }
  std::vector<Difference> found;
  for (const auto& [path, entry] : by_path) {
    if (entry.before != entry.after) found.push_back(entry);
  }
  return found;
}

}  // namespace attnlab::config
