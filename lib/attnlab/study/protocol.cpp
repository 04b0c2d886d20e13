#include <attnlab/config/values.h>
#include <attnlab/findings/state.h>
#include <attnlab/study/ladder.h>
#include <attnlab/study/protocol.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace attnlab {
namespace {

bool is_switched_off(const config::Node& written) {
  return written.kind == config::Node::Kind::scalar && config::parse_flag(written.text) == false;
}

bool is_auto(const config::Node& written) { return config::lowercase(written.text) == "auto"; }

/// The name becomes a folder beside a system's others, and the start of its sets' names.
bool can_name_dataset(const std::string& name) {
  const auto unsafe = [](unsigned char byte) { return byte < ' ' || byte == '/' || byte == '\\'; };
  const std::string folded = config::lowercase(name);
  return !name.empty() && name.size() <= 100 && !name.starts_with('.') &&
         std::ranges::none_of(name, unsafe) && folded != findings::mean_dataset &&
         folded != trials_folder && !folded.starts_with("old-") && !folded.starts_with("seed-");
}

}  // namespace

std::vector<StudyDataset> read_datasets(const config::Section& root) {
  config::Section all = root.section("datasets");
  std::vector<StudyDataset> datasets;
  std::set<std::string> folded;
  for (const std::string& name : all.keys()) {
    config::Section section = all.section(name);
    const config::Node* set = section.node("set", "Values that replace the base's.");
    section.require(set == nullptr || set->kind == config::Node::Kind::map, "set",
                    "set must be a map from keys, such as data.train");
    all.require(can_name_dataset(name), name,
                fmt::format("{:?} cannot name a data set: use up to 100 bytes with no slash and no "
                            "leading dot, and not mean, tuning, old-* or seed-*",
                            name));
    all.require(folded.insert(config::lowercase(name)).second, name,
                fmt::format("two data sets are named \"{}\"", name));
    datasets.push_back({name, set == nullptr ? config::Node() : *set});
  }
  config::Section(root).require(!root.has("datasets") || !datasets.empty(), "datasets",
                                "datasets must map names to their settings, as in "
                                "{de: {set: {data.target: de}}}");
  return datasets;
}

std::optional<Tune> read_tune(const config::Node& written) {
  if (is_switched_off(written)) return std::nullopt;
  Tune tune{.where = written.where};
  if (is_auto(written)) return tune;
  if (written.kind != config::Node::Kind::map)
    throw InputError(written.where, "tune must be auto, false, or a map with a space");
  config::Node space{.where = written.where};
  config::load({{.children = {written}, .where = written.where}}, [&](const config::Section& root) {
    config::Section section = root.section("tune");
    if (const auto* given = section.node("space", "The values to try, by key.")) space = *given;
    tune.trials = section.optional_integer("trials", config::between(2, config::most_trials),
                                           "How many to try; by default every combination.");
    tune.seed = section.integer("seed", Tune().seed, config::at_least(0), "The trials' seed.");
    if (const auto* set = section.node("set", "Values for the trials only.")) tune.shortcuts = *set;
    section.require(tune.shortcuts.kind == config::Node::Kind::map, "set",
                    "set must be a map from keys, such as train.epochs");
  });
  if (is_auto(space)) {
    space = {};
  } else {
    tune.space = config::read_space(space);
  }
  tune.shortcuts = config::dotted_layer(tune.shortcuts);
  refuse_given_value({tune.shortcuts, config::dotted_layer(space)}, "train.seed", "tune.seed");
  if (tune.is_ladder()) refuse_given_value({tune.shortcuts}, rate_key, "tune.space");
  for (const config::Axis& axis : tune.space) {
    refuse_given_value({tune.shortcuts}, axis.key, "tune.space");
    // Scores under other settings of these could not be ranked.
    if (config::is_within(axis.key, "evaluate") || config::is_within(axis.key, "data.dev")) {
      throw InputError(
          axis.values.front().where,
          fmt::format("{} cannot be tuned: it changes how trials are scored", axis.key));
    }
  }
  return tune;
}

std::optional<config::Node> read_matched_key(const config::Node& written) {
  if (is_switched_off(written)) return std::nullopt;
  if (written.kind != config::Node::Kind::scalar || !written.text.starts_with("model.")) {
    throw InputError(written.where,
                     "match_parameters must be one key of the model, such as model.d_ff, or false");
  }
  return written;
}

void refuse_given_value(const config::Layers& layers, const std::string& key, const char* chooser) {
  for (const config::Node& layer : layers) {
    const config::Node* given = layer.find(key);
    if (given == nullptr) continue;
    throw InputError(given->where, fmt::format("\"{}\" has no effect: {} sets it", key, chooser));
  }
}

}  // namespace attnlab
