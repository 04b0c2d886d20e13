#include <attnlab/config/key.h>
#include <attnlab/config/reading.h>
#include <attnlab/config/scalar_types.h>
#include <attnlab/config/section.h>
#include <attnlab/config/values.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace attnlab::config {
namespace {

size_t latest_layer(const Node& node) {
  size_t layer = node.is_leaf() ? node.layer : 0;
  for (const Node& child : node.children) {
    if (is_given(child)) layer = std::max(layer, latest_layer(child));
  }
  return layer;
}

/// A value as a message shows it.
std::string shown(const Node& node) {
  constexpr size_t longest = 60;
  if (node.kind == Node::Kind::map) return "a map";
  if (node.kind == Node::Kind::list) return "a list";
  if (node.kind == Node::Kind::null) return "null";
  return node.text.size() > longest ? "a long text" : fmt::format("\"{}\"", node.text);
}

void refuse(Reading& reading, const Location& where, const std::string& cause) {
  if (!reading.bad_value) reading.bad_value.emplace(where, cause);
}

template <typename Value>
std::optional<Value> convert(Reading& reading, const Key& key, const Node& node,
                             const ScalarType<Value>& type) {
  if (type.takes_any_text && !node.typed.empty()) {
    reading.as_typed.insert(key.source());
    return type.parse({.kind = Node::Kind::scalar, .text = node.typed, .folder = node.folder});
  }
  std::optional<Value> value = node.kind == Node::Kind::scalar ? type.parse(node) : std::nullopt;
  if (!value) {
    refuse(reading, node.where,
           fmt::format("{} must be {}, not {}{}", key.source(), type.expected, shown(node),
                       type.hint ? type.hint(node.text) : ""));
  }
  return value;
}

template <typename Value>
std::optional<Value> read_one(Reading& reading, const Key& key, const ScalarType<Value>& type,
                              const std::type_identity_t<std::optional<Value>>& fallback,
                              std::string_view help) {
  const Node* node =
      key.take(type.name, fallback ? to_flow(to_node(*fallback)) : "", type.allowed, help);
  std::optional<Value> value = node != nullptr ? convert(reading, key, *node, type) : std::nullopt;
  if (!value) value = fallback;
  if (value) key.resolve(to_node(*value));
  return value;
}

template <typename Value>
Node list_node(const std::vector<Value>& values) {
  Node list{.kind = Node::Kind::list};
  for (const Value& value : values) list.children.push_back(to_node(value));
  return list;
}

template <typename Value>
std::vector<Value> read_list(Reading& reading, const Key& key, const ScalarType<Value>& type,
                             const std::vector<Value>& fallback, std::string_view help) {
  const Node* node =
      key.take(fmt::format("list of {}s", type.name),
               fallback.empty() ? "" : to_flow(list_node(fallback)), type.allowed, help);
  std::vector<Value> values = node != nullptr ? std::vector<Value>() : fallback;
  if (node != nullptr) {
    for (const Node& item : node->items()) {
      const std::optional<Value> value = convert(reading, key, item, type);
      if (!value) return fallback;
      values.push_back(*value);
    }
  }
  if (!values.empty() || !fallback.empty()) key.resolve(list_node(values));
  return values;
}

}  // namespace

Section::Section(std::shared_ptr<Reading> reading, std::vector<std::string> sources)
    : reading_(std::move(reading)), sources_(std::move(sources)) {}

int64_t Section::integer(std::string_view key, int64_t fallback, Range range,
                         std::string_view help) {
  const Key found(*reading_, sources_, key);
  return read_one(*reading_, found, integer_type(range), fallback, help).value_or(fallback);
}

double Section::number(std::string_view key, double fallback, Range range, std::string_view help) {
  const Key found(*reading_, sources_, key);
  return read_one(*reading_, found, number_type(range), fallback, help).value_or(fallback);
}

bool Section::flag(std::string_view key, bool fallback, std::string_view help) {
  const Key found(*reading_, sources_, key);
  const bool value = read_one(*reading_, found, flag_type(), fallback, help).value_or(fallback);
  reading_->choices.push_back(
      {found.path(), found.source(), to_node(value).text, {"true", "false"}});
  return value;
}

std::string Section::text(std::string_view key, std::string_view fallback, std::string_view help) {
  const Key found(*reading_, sources_, key);
  return read_one(*reading_, found, text_type(), std::string(fallback), help).value_or("");
}

std::optional<int64_t> Section::optional_integer(std::string_view key, Range range,
                                                 std::string_view help) {
  return read_one(*reading_, {*reading_, sources_, key}, integer_type(range), {}, help);
}

std::optional<double> Section::optional_number(std::string_view key, Range range,
                                               std::string_view help) {
  return read_one(*reading_, {*reading_, sources_, key}, number_type(range), {}, help);
}

std::optional<bool> Section::optional_flag(std::string_view key, std::string_view help) {
  return read_one(*reading_, {*reading_, sources_, key}, flag_type(), {}, help);
}

std::optional<std::string> Section::optional_text(std::string_view key, std::string_view help) {
  return read_one(*reading_, {*reading_, sources_, key}, text_type(), {}, help);
}

std::vector<int64_t> Section::integers(std::string_view key, const std::vector<int64_t>& fallback,
                                       Range range, std::string_view help) {
  const Key found(*reading_, sources_, key);
  return read_list(*reading_, found, integer_type(range), fallback, help);
}

std::vector<double> Section::numbers(std::string_view key, const std::vector<double>& fallback,
                                     Range range, std::string_view help) {
  const Key found(*reading_, sources_, key);
  return read_list(*reading_, found, number_type(range), fallback, help);
}

std::optional<std::filesystem::path> Section::path(std::string_view key, std::string_view help) {
  return read_one(*reading_, {*reading_, sources_, key}, path_type(), {}, help);
}

std::vector<std::filesystem::path> Section::paths(std::string_view key, std::string_view help) {
  return read_list(*reading_, {*reading_, sources_, key}, path_type(), {}, help);
}

std::vector<std::string> Section::texts(std::string_view key,
                                        const std::vector<std::string>& fallback,
                                        std::string_view help) {
  const Key found(*reading_, sources_, key);
  std::vector<std::string> values = read_list(*reading_, found, text_type(), fallback, help);
  if (values.size() == 1) found.resolve(to_node(values.front()));
  return values;
}

std::vector<std::string> Section::names(std::string_view key,
                                        const std::vector<std::string>& fallback,
                                        const std::vector<std::string>& options,
                                        std::string_view help) {
  return read_list(*reading_, {*reading_, sources_, key}, name_type(options, {}), fallback, help);
}

std::string Section::name(std::string_view key, std::string_view fallback,
                          const std::vector<std::string>& names, std::string_view help,
                          const std::map<std::string, std::string>& aliases) {
  const Key found(*reading_, sources_, key);
  std::string value =
      read_one(*reading_, found, name_type(names, aliases), std::string(fallback), help)
          .value_or("");
  reading_->choices.push_back({found.path(), found.source(), value, names});
  return value;
}

const Node* Section::node(std::string_view key, std::string_view help) {
  const Key found(*reading_, sources_, key);
  found.take("YAML", "", "", help);
  // Unlike other values, a map that holds only nulls counts: it may be a layer.
  const Node* given = reading_->tree.find(found.node() != nullptr ? found.source() : found.path());
  if (given == nullptr || given->kind == Node::Kind::null) return nullptr;
  reading_->read.insert(found.path());
  found.resolve(*given);
  return given;
}

std::pair<const Node*, std::string> Section::peek(std::string_view key) const {
  const Key found(*reading_, sources_, key);
  return {found.mark_known().node(), found.source()};
}

void Section::resolve(std::string_view key, const Node& value) {
  Key(*reading_, sources_, key).resolve(value);
}

void Section::resolve_default(std::string_view key, const Node& value) {
  resolve(key, value);
  Node& slot = reading_->resolved.tree.make(Key(*reading_, sources_, key).path());
  mark_origin(slot, true);
  slot.where = {};
}

void Section::refuse(const InputError& error) {
  if (!reading_->bad_value) reading_->bad_value = error;
}

void Section::excuse(std::string_view key, const std::string& cause) {
  const auto [given, path] = peek(key);
  if (given != nullptr) reading_->excuses.emplace(path, cause);
}

Section Section::section(std::string_view key) const {
  const Key found(*reading_, sources_, key);
  for (const std::string& source : found.mark_known().paths()) {
    const Node* given = reading_->tree.find(source);
    if (given == nullptr || given->kind == Node::Kind::map || !is_given(*given)) continue;
    reading_->read.insert(source);
    config::refuse(
        *reading_, given->where,
        fmt::format("{} must be a map, as in {{key: value}}, not {}", source, shown(*given)));
  }
  return {reading_, found.paths()};
}

std::vector<Section> Section::sections(std::string_view key) const {
  const Key found(*reading_, sources_, key);
  Node* const given = found.node() != nullptr ? reading_->tree.find(found.source()) : nullptr;
  if (given != nullptr && given->kind == Node::Kind::list && !given->children.empty()) {
    given->kind = Node::Kind::map;
    for (size_t item = 0; item < given->children.size(); ++item) {
      given->children[item].key = std::to_string(item + 1);
    }
    reading_->lists.insert(found.source());
  }
  const Section whole = section(key);
  std::vector<Section> items;
  for (size_t item = 1; given != nullptr && given->find(std::to_string(item)) != nullptr; ++item) {
    items.push_back(whole.section(std::to_string(item)));
  }
  return items.empty() ? std::vector{whole} : items;
}

void Section::take_defaults_from(const Node& defaults) {
  for (const auto& [path, leaf] : leaves(defaults)) reading_->defaults.make(path) = *leaf;
}

void Section::affects(std::string_view key, Affects what) {
  reading_->resolved.effects[path_of(key)] = what;
}

void Section::follows_data(std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    // A named corpus knows its text better.
    if (reading_->defaults.find(path_of(key)) == nullptr)
      reading_->resolved.from_data.insert(path_of(key));
  }
}

bool Section::is_older(std::string_view key, std::string_view other) const {
  const Node* const first = Key(*reading_, sources_, key).node();
  const Node* const second = Key(*reading_, sources_, other).node();
  return first != nullptr && second != nullptr && latest_layer(*first) < latest_layer(*second);
}

Section Section::overriding(std::string_view key) const { return section(key).over(*this); }

Section Section::over(const Section& other) const {
  Section both = *this;
  both.sources_.insert(both.sources_.end(), other.sources_.begin(), other.sources_.end());
  return both;
}

bool Section::has(std::string_view key) const {
  return Key(*reading_, sources_, key).mark_known().node() != nullptr;
}

std::vector<std::string> Section::keys() const {
  std::vector<std::string> found;
  for (const std::string& source : sources_) {
    const Node* map = reading_->tree.find(source);
    if (map == nullptr || map->kind != Node::Kind::map) continue;
    for (const Node& child : map->children) {
      if (child.kind == Node::Kind::null || std::ranges::count(found, child.key) > 0) continue;
      found.push_back(child.key);
    }
  }
  return found;
}

std::optional<size_t> Section::one_of(const std::vector<std::vector<std::string>>& groups) {
  struct Given {
    size_t group;
    Key key;
    std::pair<int64_t, size_t> strength;  ///< The nearer source wins, then the later layer.
  };
  std::vector<Given> given;
  for (size_t group = 0; group < groups.size(); ++group) {
    for (const std::string& member : groups[group]) {
      const Key key(*reading_, sources_, member);
      if (key.mark_known().node() == nullptr) continue;
      given.push_back({group, key, {-static_cast<int64_t>(key.rank()), latest_layer(*key.node())}});
    }
  }
  if (given.empty()) return std::nullopt;
  const Given& winner = *std::ranges::max_element(given, {}, &Given::strength);
  for (const Given& other : given) {
    if (other.group == winner.group) continue;
    reading_->cleared.insert(other.key.path());
    if (other.strength != winner.strength) continue;
    config::refuse(*reading_, other.key.node()->where,
                   fmt::format("{} and {} exclude each other; keep one", winner.key.source(),
                               other.key.source()));
  }
  return winner.group;
}

void Section::require(bool holds, std::string_view key, const std::string& cause) {
  if (holds || reading_->failed_requirement) return;
  reading_->failed_requirement.emplace(location(key), cause);
}

Location Section::location(std::string_view key) const {
  const Key found(*reading_, sources_, key);
  if (found.node() != nullptr) return found.node()->where;
  std::string_view enclosing = parent_path(found.path());
  while (reading_->tree.find(enclosing) == nullptr) enclosing = parent_path(enclosing);
  return reading_->tree.find(enclosing)->where;
}

std::string Section::path_of(std::string_view key) const {
  return join_path(sources_.front(), key);
}

}  // namespace attnlab::config
