#include <attnlab/base/files.h>
#include <attnlab/base/hash.h>
#include <attnlab/base/log.h>
#include <attnlab/config/parse.h>
#include <attnlab/run/building.h>
#include <attnlab/run/inputs.h>
#include <attnlab/run/saved_model.h>
#include <attnlab/setup/plugins.h>
#include <attnlab/setup/settings.h>
#include <fmt/format.h>

#include <algorithm>

namespace attnlab {
namespace {

void require_same_pieces(const corpus::Vocabulary& own, const corpus::Vocabulary& first,
                         const char* side, const Location& where) {
  std::string difference;
  if (own.size() != first.size()) {
    difference = fmt::format("it has {} pieces, not {}", own.size(), first.size());
  }
  for (int32_t id = 0; difference.empty() && id < own.size(); ++id) {
    if (own.piece(id) == first.piece(id)) continue;
    difference = fmt::format("piece {} is {:?}, not {:?}", id, own.piece(id), first.piece(id));
  }
  if (difference.empty()) return;
  throw InputError(where, fmt::format("its {} vocabulary differs from the first run's ({}); the "
                                      "runs of an ensemble must share their vocabularies",
                                      side, difference));
}

/// The folder's record, if it has an intact one.
std::optional<RunRecord> record_if_any(const RunFolder& folder) {
  std::vector<std::string> damage;
  return saved_record(folder, damage);
}

/// Names what does not belong, where the folder can be used all the same.
void warn_of_strangers(const RunFolder& folder, const RunConfig& config) {
  const auto warn = [&](const std::string& doubt) {
    log::warn("{}: {}", folder.path.string(), doubt);
  };
  std::vector<std::string> damage;
  const std::optional<RunRecord> record = saved_record(folder, damage);
  std::ranges::for_each(damage, warn);
  const Hashes recorded = recorded_inputs(folder);
  for (const std::string& part : rebuilt_plugins(recorded, plugin_hashes(config.resolved.tree))) {
    warn(fmt::format("the plugin that defines \"{}\" has changed since it was trained", part));
  }
  if (!record) return;
  if ((record->result || !record->weights.empty()) &&
      record->weights != sha256_file(folder.model())) {
    warn("model.safetensors was edited, or is not this run's");
  }
  const ConfigFile state = state_of_config(folder, *record);
  if (state == ConfigFile::lost) warn("config.yaml is gone or cut short; record.json stands in");
  if (state != ConfigFile::edited) return;
  const auto own = config::parse_yaml(record->config, folder.record().string(), folder.path);
  for (const auto& change : config::differences(own, config::parse_file(folder.config()))) {
    warn(fmt::format("config.yaml was edited, or is not this run's: {} was {} and is now {}",
                     change.path, change.before, change.after));
  }
}

RunConfig load_saved_config(const RunFolder& folder, const std::vector<std::string>& assignments) {
  config::Layers layers{config::parse_yaml(saved_config_text(folder), folder.config().string(),
                                           std::filesystem::absolute(folder.path))};
  if (assignments.empty()) return load_run_config(layers);
  layers.push_back(config::set_layer(assignments));
  for (const auto& [key, leaf] : config::leaves(layers.back())) {
    if (config::is_within(key, "decode")) continue;
    throw InputError(leaf->where, "only the keys under decode can be set for a trained model");
  }
  return load_run_config(layers);
}

}  // namespace

std::string saved_config_text(const RunFolder& folder) {
  const std::optional<RunRecord> record = record_if_any(folder);
  if (!record) return whole_config(folder);
  const bool is_lost = state_of_config(folder, *record) == ConfigFile::lost;
  return is_lost ? record->config : read_file(folder.config());
}

corpus::Vocabularies load_run_vocabularies(const RunFolder& folder) {
  corpus::Vocabularies vocabularies = corpus::load_vocabularies(folder.path);
  const std::string own = record_if_any(folder).value_or(RunRecord()).vocabulary;
  if (own.empty() || own == vocabulary_hash(vocabularies)) return vocabularies;
  throw InputError({folder.path.string()},
                   fmt::format("{} is not the vocabulary that the run was trained with; `attnlab "
                               "train` makes that again, or delete record.json to use this one",
                               vocabularies.joint() ? "vocab.model"
                                                    : "vocab.source.model or vocab.target.model"));
}

RunModel load_run_model(const RunFolder& folder, const Runtime& runtime,
                        const std::vector<std::string>& assignments) {
  const Location where{folder.path.string()};
  if (!std::filesystem::is_directory(folder.path)) throw InputError(where, "no such run folder");
  if (!std::filesystem::exists(folder.config()) && !record_if_any(folder)) {
    throw InputError(where,
                     "not a run folder: it has no config.yaml (a study's runs are in "
                     "<system>/seed-<n>)");
  }
  const RunConfig config = load_saved_config(folder, assignments);
  if (!std::filesystem::exists(folder.model())) {
    throw InputError(where, std::filesystem::exists(folder.result())
                                ? "its model.safetensors is gone"
                                : "it has no model.safetensors, which the first validation saves");
  }
  warn_of_strangers(folder, config);
  return saved_run_model(*config.settings, load_run_vocabularies(folder), folder.model(), runtime);
}

std::vector<RunModel> load_ensemble(std::span<const std::filesystem::path> folders,
                                    const Runtime& runtime,
                                    const std::vector<std::string>& assignments) {
  if (folders.empty()) throw InputError("no run folder is given");
  std::vector<RunModel> runs;
  for (const std::filesystem::path& folder : folders) {
    const auto& own =
        runs.emplace_back(load_run_model({folder}, runtime, assignments)).vocabularies;
    const auto& first = runs.front().vocabularies;
    require_same_pieces(*own.source, *first.source, "source", {folder.string()});
    require_same_pieces(*own.target, *first.target, "target", {folder.string()});
    if (own.prefix != first.prefix) {
      throw InputError({folder.string()},
                       "its model.source_prefix differs from the first run's; the runs of an "
                       "ensemble read one source");
    }
  }
  return runs;
}

RunDev load_run_dev(const RunFolder& folder, std::optional<corpus::ParallelText> given) {
  const RunConfig config = load_saved_config(folder, {});
  if (given) return {std::move(*given), config.settings->evaluate};
  if (config.settings->data.train.empty() && !config.settings->data.task) {
    throw InputError(
        {folder.path.string()},
        "the run has no dev set; name a file of sources, and one of their translations");
  }
  RunDev dev{corpus::load_dev(config.settings->data), config.settings->evaluate};
  Hashes recorded = recorded_inputs(folder);
  if (recorded.contains("dev") && recorded["dev"] != dev.text.hash) {
    log::warn("{}: the dev set has changed since the run was scored", dev.text.name);
  }
  return dev;
}

}  // namespace attnlab
