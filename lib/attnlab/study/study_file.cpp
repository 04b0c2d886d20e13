#include <attnlab/config/parse.h>
#include <attnlab/config/values.h>
#include <attnlab/study/study_file.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <set>

namespace attnlab {
namespace {

using config::Layers;
using config::Node;
using config::Reader;
using config::Section;

constexpr size_t most_length_groups = 11;

/// A system's name, and where that was written.
struct Mention {
  std::string name;
  Location where;
};

struct Entry {
  Mention system;
  std::optional<Node> base = {};
  std::optional<Node> set = {};
  std::optional<Node> grid = {};
  std::optional<Mention> baseline = {};
  std::optional<Node> tune = {};
  std::optional<Node> match = {};
  std::string label = {};
};

/// A study as it was written.
struct Outline {
  std::vector<int64_t> seeds;
  std::vector<Entry> entries;
  std::vector<StudyDataset> datasets;
  std::vector<int64_t> length_groups;
  std::string title;
};

/// A grid's cell: its name, and a value for each dotted key.
struct Cell {
  std::string name;
  Node values;
};

std::optional<Node> read_base(Section& section) {
  const Node* base = section.node("base", "A config file, or a config written in place.");
  if (base == nullptr) return std::nullopt;
  section.require(base->kind == Node::Kind::map || !base->text.empty(), "base",
                  "base must be the path of one config, or a map that holds a config");
  return *base;
}

std::optional<Node> read_dotted_map(Section& section, std::string_view key, std::string_view help) {
  const Node* map = section.node(key, help);
  if (map == nullptr) return std::nullopt;
  section.require(map->kind == Node::Kind::map, key,
                  fmt::format("{} must be a map from keys, such as model.dropout", key));
  return *map;
}

std::optional<Mention> read_baseline(Section& section) {
  const auto name = section.optional_text("baseline", "The system to compare with.");
  if (!name) return std::nullopt;
  return Mention{*name, section.location("baseline")};
}

std::optional<Node> read_as_written(Section& section, std::string_view key, std::string_view help) {
  const Node* value = section.node(key, help);
  return value == nullptr ? std::nullopt : std::optional(*value);
}

std::optional<Node> read_tune_key(Section& section) {
  return read_as_written(section, "tune", "The trials from which settings are chosen on dev.");
}

std::optional<Node> read_match_key(Section& section) {
  return read_as_written(section, "match_parameters", "The key to move until sizes are equal.");
}

Outline read_outline(Section root) {
  Outline outline;
  outline.seeds =
      root.integers("seeds", {}, config::at_least(0), "Each system is trained once with each.");
  const std::set<int64_t> distinct(outline.seeds.begin(), outline.seeds.end());
  root.require(distinct.size() == outline.seeds.size(), "seeds", "a seed is listed twice");
  root.require(!root.has("seeds") || !distinct.empty(), "seeds", "seeds is an empty list");
  outline.title = root.text("title", "", "The report's heading.");
  const std::optional<Node> base = read_base(root);
  const std::optional<Mention> baseline = read_baseline(root);

  const Section systems = root.section("systems");
  for (const std::string& name : systems.keys()) {
    Section section = systems.section(name);
    outline.entries.push_back({
        .system = {name, systems.location(name)},
        .base = read_base(section),
        .set = read_dotted_map(section, "set", "Values that replace the base's."),
        .grid = read_dotted_map(section, "grid", "Lists of values; each combination is a system."),
        .baseline = read_baseline(section),
        .tune = read_tune_key(section),
        .match = read_match_key(section),
        .label = section.text("label", "", "What tables and figures call it."),
    });
  }
  root.require(!outline.entries.empty(), "systems", "a study needs at least one entry in systems");

  const auto share = [&](std::string_view key, const auto& value, auto member) {
    bool used = !value;
    for (Entry& entry : outline.entries) {
      if (entry.*member) continue;
      entry.*member = value;
      used = true;
    }
    root.require(used, key, fmt::format("\"{}\" has no effect: every system has its own", key));
  };
  share("base", base, &Entry::base);
  share("baseline", baseline, &Entry::baseline);
  share("tune", read_tune_key(root), &Entry::tune);
  share("match_parameters", read_match_key(root), &Entry::match);
  outline.datasets = read_datasets(root);
  std::vector<int64_t>& starts = outline.length_groups;
  starts = root.integers("length_groups", {}, config::at_least(2),
                         "The lengths at which the report's groups of sentences start.");
  root.require(
      starts.size() <= most_length_groups &&
          std::ranges::adjacent_find(starts, std::greater_equal{}) == starts.end(),
      "length_groups",
      fmt::format("length_groups is a rising list of up to {} lengths", most_length_groups));
  return outline;
}

Layers base_layers(const Node& base) {
  if (base.kind == Node::Kind::map) return config::map_layers(base);
  return config::file_layers(existing_file(base));
}

/// A grid value as part of a name.
std::string value_label(const Node& value) {
  if (value.kind == Node::Kind::scalar) {
    std::string label = value.text;
    std::ranges::replace(label, '/', '_');
    return label;
  }
  std::vector<std::string> labels;
  labels.reserve(value.children.size());
  for (const Node& child : value.children) labels.push_back(value_label(child));
  return labels.empty() ? "default" : fmt::format("{}", fmt::join(labels, "-"));
}

/// The first key changes slowest. `room` is how many more systems the study may have.
std::vector<Cell> expand_grid(const Entry& entry, size_t room) {
  const auto check_room = [&](size_t count, const Location& where) {
    if (count <= room) return;
    throw InputError(where, fmt::format("over the limit of {} systems", most_study_systems));
  };
  check_room(1, entry.system.where);
  std::vector<Cell> cells = {{entry.system.name, {}}};
  if (!entry.grid) return cells;
  for (const Node& axis : entry.grid->children) {
    if (axis.kind != Node::Kind::list || axis.children.empty()) {
      throw InputError(axis.where,
                       fmt::format("in a grid, {} needs a list of values, as in [a, b]", axis.key));
    }
    check_room(cells.size() * axis.children.size(), axis.where);
    std::vector<Cell> crossed;
    for (const Cell& cell : cells) {
      for (const Node& value : axis.children) {
        Cell& next = crossed.emplace_back(cell);
        next.name += "-" + value_label(value);
        next.values.children.emplace_back(value).key = axis.key;
      }
    }
    cells = std::move(crossed);
  }
  return cells;
}

/// A name becomes a folder beside the study's own files.
void check_name(const std::string& name, const Location& where) {
  constexpr size_t longest = 200;
  const auto unsafe = [](unsigned char byte) { return byte < ' ' || byte == '/' || byte == '\\'; };
  if (name.starts_with('.') || name.size() > longest || std::ranges::any_of(name, unsafe)) {
    throw InputError(where, fmt::format("{:?} cannot name a system's folder: use up to {} bytes, "
                                        "with no slash, no control character and no leading dot",
                                        name, longest));
  }
  if (config::lowercase(name).starts_with("results.") ||
      config::lowercase(name).starts_with("report.") || config::lowercase(name) == "runs.csv" ||
      config::lowercase(name) == "sentences.html") {
    throw InputError(where, fmt::format("the name \"{}\" is kept for the study's own files", name));
  }
}

/// Such as "GRU (dot)" for a grid's cell.
std::string label_of(const Entry& entry, const Cell& cell) {
  if (entry.label.empty() || cell.values.children.empty()) return entry.label;
  std::vector<std::string> values;
  std::ranges::transform(cell.values.children, std::back_inserter(values), value_label);
  return fmt::format("{} ({})", entry.label, fmt::join(values, ", "));
}

std::vector<StudySystem> expand_entry(const Entry& entry, const Outline& outline, size_t room) {
  Layers layers = base_layers(entry.base.value_or(Node{.where = entry.system.where}));
  const size_t dataset_layer = layers.size();
  if (!outline.datasets.empty()) layers.push_back(outline.datasets.front().layer);
  const Node set = config::dotted_layer(entry.set.value_or(Node()));
  if (entry.set) layers.push_back(set);

  std::vector<StudySystem> systems;
  std::vector<std::pair<std::string, const Node*>> always_replaced = leaves(set);
  for (const Cell& cell : expand_grid(entry, room)) {
    check_name(cell.name, entry.system.where);
    systems.push_back({cell.name, entry.system.name, "", layers, {set}});
    const Node values = config::dotted_layer(cell.values);
    if (entry.grid) systems.back().layers.push_back(values);
    systems.back().own.push_back(values);
    systems.back().dataset_layer = dataset_layer;
    systems.back().written_layers = systems.back().layers.size();
    systems.back().label = label_of(entry, cell);
    systems.back().leaves_tuning = !entry.tune;
    if (entry.tune) systems.back().tune = read_tune(*entry.tune);
    if (entry.match) systems.back().matched_key = read_matched_key(*entry.match);
    std::erase_if(always_replaced, [&](const auto& leaf) { return !values.find(leaf.first); });
  }
  if (!always_replaced.empty()) {
    const auto& [path, leaf] = always_replaced.front();
    throw InputError(leaf->where, fmt::format("\"{}\" has no effect: the grid sets it too", path));
  }
  return systems;
}

std::vector<StudySystem> expand_entries(const Outline& outline) {
  std::vector<StudySystem> systems;
  std::vector<const Entry*> origins;
  std::vector<std::string> names;
  std::set<std::string> folded;
  std::set<std::string> labels;
  for (const Entry& entry : outline.entries) {
    for (StudySystem& system : expand_entry(entry, outline, most_study_systems - systems.size())) {
      if (!folded.insert(config::lowercase(system.name)).second) {
        throw InputError(entry.system.where,
                         fmt::format("two systems are named \"{}\"", system.name));
      }
      if (const std::string& shown = system.label.empty() ? system.name : system.label;
          !labels.insert(shown).second) {
        throw InputError(entry.system.where,
                         fmt::format("two systems would be shown as \"{}\"", shown));
      }
      names.push_back(system.name);
      origins.push_back(&entry);
      systems.push_back(std::move(system));
    }
  }
  for (size_t index = 0; index < systems.size(); ++index) {
    const Mention baseline = origins[index]->baseline.value_or(Mention{names.front(), {}});
    if (std::ranges::count(names, baseline.name) == 0) {
      throw InputError(baseline.where, fmt::format("the baseline \"{}\" is not one of: {}",
                                                   baseline.name, fmt::join(names, ", ")));
    }
    if (baseline.name != names[index]) systems[index].baseline = baseline.name;
  }
  return systems;
}

/// Gives each system the part of `assigned` that it reads.
void apply_assignments(const Node& assigned, const Reader& reader,
                       std::vector<StudySystem>& systems) {
  Node unused = assigned;
  for (StudySystem& system : systems) {
    system.layers.push_back(assigned);
    for (const std::string& path : config::unread_keys(system.layers, reader)) {
      system.layers.back().erase(path);
    }
    for (const auto& leaf : leaves(system.layers.back())) unused.erase(leaf.first);
  }
  if (unused.children.empty()) return;
  // Loading it for one system says why it is not read.
  Layers layers = systems.front().layers;
  config::load(layers, reader);
  layers.push_back(unused);
  try {
    config::load(layers, reader);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} (no system of the study has it)", error.what()));
  }
}

std::vector<std::string> notes_on_replaced_values(const Node& assigned,
                                                  const std::vector<StudySystem>& systems) {
  std::vector<std::string> notes;
  for (const auto& [path, leaf] : leaves(assigned)) {
    std::vector<std::string> names;
    for (const StudySystem& system : systems) {
      const Node* own = nullptr;
      for (const Node& layer : system.own) own = layer.find(path) ? layer.find(path) : own;
      const bool is_replaced = own != nullptr && system.layers.back().find(path) != nullptr;
      if (is_replaced && to_flow(*own) != to_flow(*leaf)) names.push_back(system.name);
    }
    if (names.empty()) continue;
    notes.push_back(
        fmt::format("--set makes {} {} in place of the value that these systems set: {}", path,
                    to_flow(*leaf), fmt::join(names, ", ")));
  }
  return notes;
}

/// A base's seed gives way to `seeds`, but one that the study itself sets would be lost.
void refuse_own_seed(const Node& dotted) {
  const Node layer = config::dotted_layer(dotted);
  if (const Node* seed = layer.find("train.seed")) {
    throw InputError(seed->where, "\"train.seed\" has no effect in a study with seeds; set seeds");
  }
}

/// A base's value gives way to one that the study chooses, but one that it sets would be lost.
void refuse_chosen_values(const StudyFile& study, const StudySystem& system) {
  Layers given(system.layers.begin() + static_cast<std::ptrdiff_t>(system.written_layers),
               system.layers.end());
  given.insert(given.end(), system.own.begin(), system.own.end());
  const bool is_matched = system.matched_key && !system.baseline.empty();
  if (is_matched) refuse_given_value(given, system.matched_key->text, "match_parameters");
  if (!system.tune) return;
  for (const StudyDataset& dataset : study.datasets) given.push_back(dataset.layer);
  for (const config::Axis& axis : system.tune->space) {
    refuse_given_value(given, axis.key, "tune");
    if (is_matched && axis.key == system.matched_key->text) {
      throw InputError(system.matched_key->where,
                       fmt::format("{} cannot be both tuned and matched", axis.key));
    }
  }
}

}  // namespace

Layers StudyFile::layers_of(const StudySystem& system, size_t dataset) const {
  Layers layers = system.layers;
  if (dataset > 0) layers[system.dataset_layer] = datasets[dataset].layer;
  if (!system.matched.empty()) layers.push_back(system.matched[dataset]);
  return layers;
}

StudyFile read_study_file(const std::filesystem::path& file,
                          const std::vector<std::string>& assignments, const Reader& reader) {
  Node for_systems = config::set_layer(assignments);
  Node for_study;
  for (const std::string_view key :
       {"seeds", "baseline", "tune", "match_parameters", "length_groups", "title"}) {
    if (const Node* value = for_systems.find(key)) for_study.children.push_back(*value);
    for_systems.erase(key);
  }
  const Node written = config::parse_file(file);
  if (!config::is_study(written) &&
      (written.find("data") || written.find("model") || written.find("extends"))) {
    throw InputError({file.string()},
                     "this is one config, for `attnlab train`; a study has `systems`");
  }
  Outline outline;
  config::load({written, for_study},
               [&](Section root) { outline = read_outline(std::move(root)); });

  for (StudyDataset& dataset : outline.datasets) {
    dataset.layer = config::dotted_layer(dataset.layer);
    refuse_given_value({dataset.layer}, "train.seed", "each system, or seeds,");
  }
  if (!outline.seeds.empty()) {
    refuse_own_seed(for_systems);
    for (const Entry& entry : outline.entries) {
      refuse_own_seed(entry.set.value_or(Node()));
      refuse_own_seed(entry.grid.value_or(Node()));
    }
  }
  StudyFile study{expand_entries(outline), outline.seeds};
  study.length_groups.assign(outline.length_groups.begin(), outline.length_groups.end());
  study.title = outline.title;
  if (!outline.datasets.empty()) study.datasets = outline.datasets;
  if (study.systems.size() * std::max<size_t>(study.seeds.size(), 1) * study.datasets.size() >
      most_study_runs) {
    throw InputError({file.string()}, fmt::format("over the limit of {} runs", most_study_runs));
  }
  if (!for_systems.children.empty()) apply_assignments(for_systems, reader, study.systems);
  study.notes = notes_on_replaced_values(for_systems, study.systems);
  for (const StudySystem& system : study.systems) refuse_chosen_values(study, system);
  return study;
}

}  // namespace attnlab
