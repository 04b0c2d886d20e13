#include <attnlab/base/hash.h>
#include <attnlab/corpus/overlap.h>
#include <attnlab/run/fine_tuning.h>
#include <attnlab/run/inputs.h>
#include <attnlab/setup/plugins.h>
#include <attnlab/setup/settings.h>
#include <fmt/ranges.h>

namespace attnlab {
namespace {

std::shared_ptr<const RunTexts> read_texts(const corpus::DataSettings& data, bool dev_only) {
  const auto texts = std::make_shared<RunTexts>();
  texts->train = corpus::open_train(data);
  texts->sets["dev"] = corpus::load_dev(data);
  if (!dev_only) {
    for (const std::string& name : data.test_sets) {
      texts->sets[name] = corpus::load_test(data, name);
    }
  }
  return texts;
}

/// Stamps each value at or below `node` that is the path of a file.
void add_stamps(const config::Node* node, Hashes& stamps) {
  if (node == nullptr) return;
  for (const config::Node& child : node->children) add_stamps(&child, stamps);
  const std::filesystem::path file = node->text;
  std::error_code error;
  if (!file.is_absolute() || !std::filesystem::is_regular_file(file, error)) return;
  const auto written = std::filesystem::last_write_time(file, error).time_since_epoch();
  stamps[node->text] = fmt::format("{} {}", std::filesystem::file_size(file, error),
                                   static_cast<int64_t>(written.count()));
}

/// The files of a part that were touched since the record was made, or else all that says where
/// the part comes from.
std::string suspects(const config::Node* part, const Hashes& recorded, const std::string& name) {
  Hashes stamps;
  add_stamps(part, stamps);
  std::vector<std::string> touched;
  for (const auto& [file, stamp] : stamps) {
    if (!recorded.contains(file) || recorded.at(file) != stamp) touched.push_back(file);
  }
  if (!touched.empty()) return fmt::format("{}", fmt::join(touched, " or "));
  return part == nullptr ? name : config::to_flow(*part);
}

}  // namespace

const std::vector<size_t>& RunTexts::seen_lines(const std::string& set) const {
  if (!seen.contains(set)) seen[set] = corpus::lines_seen_in(train, sets.at(set));
  return seen.at(set);
}

RunConfig InputReader::settle(const RunConfig& config, const config::Node& inherited) {
  return with_defaults(with_choices(config, read(with_defaults(config, inherited)).choices),
                       inherited);
}

RunInputs InputReader::read(const RunConfig& config) {
  const Settings& settings = *config.settings;
  const config::Node* data = config.resolved.tree.find("data");
  std::shared_ptr<const RunTexts>& texts = texts_[data == nullptr ? "" : config::to_flow(*data)];
  if (!texts) texts = read_texts(settings.data, dev_only_);

  RunInputs inputs{texts,
                   {{"train", texts->train.hash}, {"dev", texts->sets.at("dev").hash}},
                   plugin_hashes(config.resolved.tree)};
  if (settings.train.init_from) {
    const std::string weights = final_weights_hash({*settings.train.init_from});
    if (!weights.empty()) inputs.hashes["init"] = weights;
  } else {
    for (const auto& model : settings.vocab.models) inputs.hashes["vocab"] += sha256_file(model);
  }
  const std::string key = choice_key(config);
  if (!choices_.contains(key)) choices_[key] = choose_from_data(config, texts->train, texts->sets);
  inputs.choices = choices_.at(key);
  inputs.hashes.insert(inputs.plugins.begin(), inputs.plugins.end());
  return inputs;
}

Hashes stamp_files(const RunConfig& config) {
  Hashes stamps;
  for (const char* part : {"data.train", "data.dev"}) {
    add_stamps(config.resolved.tree.find(part), stamps);
  }
  return stamps;
}

std::string other_start(const RunConfig& config) {
  return fmt::format("it started from other weights than {} has (train.init_from)",
                     config.settings->train.init_from.value_or("").string());
}

std::vector<std::string> changed_inputs(const RunRecord& record, const RunConfig& config,
                                        const RunInputs& inputs) {
  const config::Node& tree = config.resolved.tree;
  const TrainSettings& train = config.settings->train;
  Hashes before = record.inputs;
  Hashes now = inputs.hashes;
  std::vector<std::string> changes;
  if (before["train"] != now["train"]) {
    changes.push_back(
        fmt::format("the training data has changed ({})",
                    suspects(tree.find("data.train"), record.stamps, inputs.texts->train.name)));
  }
  if (before["dev"] != now["dev"] && train.heeds_validation()) {
    changes.push_back(fmt::format(
        "the dev data has changed ({}), and validation on it decides the weights",
        suspects(tree.find("data.dev"), record.stamps, inputs.texts->sets.at("dev").name)));
  }
  if (before["vocab"] != now["vocab"]) changes.emplace_back("the given vocabulary has changed");
  // A run outlives the one that it started from.
  if (train.init_from && before.contains("init") && now.contains("init") &&
      before["init"] != now["init"]) {
    changes.push_back(other_start(config));
  }
  return changes;
}

std::vector<std::string> rebuilt_plugins(const Hashes& recorded, const Hashes& plugins) {
  std::vector<std::string> parts;
  for (const auto& [part, hash] : plugins) {
    // A part that is new to the run shows as a changed setting.
    if (recorded.contains(part) && recorded.at(part) != hash) parts.push_back(part);
  }
  return parts;
}

}  // namespace attnlab
