#pragma once

#include <attnlab/config/reading.h>

#include <string>
#include <string_view>
#include <vector>

namespace attnlab::config {

/// False for a null, and for a map that holds only nulls.
bool is_given(const Node& node);

/// A value that is read whole, such as a formula, has one origin.
void mark_origin(Node& node, bool is_default);

/// One key of a section, looked up in each of its sources.
class Key {
 public:
  Key(Reading& reading, const std::vector<std::string>& sources, std::string_view key);

  const std::vector<std::string>& paths() const { return paths_; }
  const std::string& path() const { return paths_.front(); }

  /// The value, if one was given; which of the paths holds it; and that path.
  const Node* node() const { return node_; }
  size_t rank() const { return rank_; }
  std::string source() const { return node_ != nullptr ? paths_[rank_] : ""; }

  const Key& mark_known() const;

  /// Declares the key and marks its value as read.
  const Node* take(std::string type, std::string fallback, std::string allowed,
                   std::string_view help) const;

  /// Stores the key's value in the resolved config.
  void resolve(Node value) const;

 private:
  Reading& reading_;
  std::vector<std::string> paths_;
  const Node* node_ = nullptr;
  size_t rank_ = 0;
};

}  // namespace attnlab::config
