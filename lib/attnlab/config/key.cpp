#include <attnlab/config/key.h>

#include <algorithm>

namespace attnlab::config {
namespace {

bool is_all_default(const Node& node) {
  return node.is_leaf() ? node.is_default : std::ranges::all_of(node.children, is_all_default);
}

}  // namespace

bool is_given(const Node& node) {
  return node.is_leaf() ? node.kind != Node::Kind::null
                        : std::ranges::any_of(node.children, is_given);
}

void mark_origin(Node& node, bool is_default) {
  node.is_default = is_default;
  for (Node& child : node.children) mark_origin(child, is_default);
}

Key::Key(Reading& reading, const std::vector<std::string>& sources, std::string_view key)
    : reading_(reading) {
  // A dotted key is a path, unless the user chose it as a name.
  const bool is_name = std::ranges::any_of(sources, [&](const std::string& source) {
    return reading.tree.find(join_path(source, escape_key(key))) != nullptr;
  });
  for (const std::string& source : sources) {
    paths_.push_back(join_path(source, is_name ? escape_key(key) : std::string(key)));
  }
  const auto clears = [&](const std::string& cleared) { return is_within(path(), cleared); };
  if (std::ranges::any_of(reading.cleared, clears)) return;
  // The nearest value wins, but a stored default gives way to one that the user lays over it.
  for (size_t rank = 0; rank < paths_.size(); ++rank) {
    const Node* found = reading.tree.find(paths_[rank]);
    if (found == nullptr || !is_given(*found)) continue;
    if (node_ != nullptr && (found->is_default || found->layer <= node_->layer)) continue;
    node_ = found;
    rank_ = rank;
    if (!found->is_default) break;
  }
}

const Key& Key::mark_known() const {
  reading_.known.insert(paths_.begin(), paths_.end());
  return *this;
}

const Node* Key::take(std::string type, std::string fallback, std::string allowed,
                      std::string_view help) const {
  mark_known();
  const Node* const preset = reading_.defaults.find(path());
  if (preset != nullptr) fallback = to_flow(*preset);
  if (reading_.declared.insert(path()).second) {
    reading_.resolved.declarations.push_back(
        {path(), std::move(type), std::move(fallback), std::move(allowed), std::string(help)});
  }
  if (node_ == nullptr) return preset;
  reading_.read.insert(source());
  for (size_t later = rank_ + 1; later < paths_.size(); ++later) {
    reading_.overridden_by[paths_[later]].insert(source());
  }
  return node_;
}

void Key::resolve(Node value) const {
  Node& slot = reading_.resolved.tree.make(path());
  value.key = slot.key;
  mark_origin(value, node_ == nullptr || is_all_default(*node_));
  value.where = value.is_default ? Location{} : node_->where;
  slot = std::move(value);
}

}  // namespace attnlab::config
