#pragma once

#include <algorithm>
#include <cctype>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace attnlab {

/// Parts that YAML chooses by name. A part adds itself when its library is loaded.
template <typename Entry>
class Registry {
 public:
  /// Returns true, so that it can initialise a constant at namespace scope.
  bool add(const std::string& name, Entry entry) {
    require_free(name);
    entries_.emplace(name, std::move(entry));
    return true;
  }

  /// Another spelling of `name`. Settings resolve to `name`, so the two count as one system.
  bool add_alias(const std::string& alias, const std::string& name) {
    require_free(alias);
    aliases_.emplace(alias, name);
    return true;
  }

  const Entry& at(const std::string& name) const { return entries_.at(name); }
  const std::map<std::string, std::string>& aliases() const { return aliases_; }

  std::vector<std::string> names() const {
    std::vector<std::string> result;
    result.reserve(entries_.size());
    for (const auto& entry : entries_) result.push_back(entry.first);
    return result;
  }

 private:
  /// Configs ignore letter case, so "Dot" would take the place of "dot".
  void require_free(const std::string& name) const {
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    const auto is_same = [&](const auto& entry) {
      return std::ranges::equal(entry.first, name, {}, lower, lower);
    };
    if (std::ranges::any_of(entries_, is_same) || std::ranges::any_of(aliases_, is_same)) {
      throw std::logic_error("\"" + name + "\" is registered twice");
    }
  }

  std::map<std::string, Entry> entries_;
  std::map<std::string, std::string> aliases_;
};

}  // namespace attnlab
