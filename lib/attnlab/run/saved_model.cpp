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

RunRecord require_record(const RunFolder& folder, std::vector<std::string>* remarks = nullptr) {
  const Location where{folder.path.string()};
  if (!std::filesystem::is_directory(folder.path)) throw InputError(where, "no such run folder");
  if (std::optional<RunRecord> record = open_record(folder, remarks)) return *record;
  throw InputError(where,
                   "not a run folder: it has no config.yaml (a study's runs are in "
                   "<system>/seed-<n>)");
}

config::Node config_in_use(const RunFolder& folder, const RunRecord& record) {
  const bool is_lost = state_of_config(folder, record) == ConfigFile::lost;
  return config::parse_yaml(is_lost ? record.config.yaml : read_file(folder.config()),
                            folder.config().string(), std::filesystem::absolute(folder.path));
}

/// Names what does not belong, where the folder can be used all the same.
void add_strangers(const RunFolder& folder, const RunRecord& record, const RunConfig& config,
                   std::vector<std::string>& doubts) {
  for (const auto& part : rebuilt_plugins(record.inputs, plugin_hashes(config.resolved.tree))) {
    doubts.push_back(
        fmt::format("the plugin that defines \"{}\" has changed since it was trained", part));
  }
  if (!record.weights.empty() && record.weights != sha256_file(folder.model())) {
    doubts.emplace_back("model.safetensors was edited, or is not this run's");
  }
  if (state_of_config(folder, record) == ConfigFile::lost) {
    doubts.emplace_back("config.yaml is gone or cut short; record.json stands in");
  }
  const auto own = config::parse_yaml(record.config.yaml, folder.record().string(), folder.path);
  for (const auto& change : config::differences(own, config_in_use(folder, record))) {
    doubts.push_back(
        fmt::format("config.yaml was edited, or is not this run's: {} was {} and is now {}",
                    change.path, change.before, change.after));
  }
}

corpus::Vocabularies own_vocabularies(const RunFolder& folder, const RunRecord& record) {
  corpus::Vocabularies vocabularies = corpus::load_vocabularies(folder.path);
  if (record.vocabulary.empty() || record.vocabulary == vocabulary_hash(vocabularies))
    return vocabularies;
  throw InputError({folder.path.string()},
                   fmt::format("{} is not the vocabulary that the run was trained with; `attnlab "
                               "train` makes that again, or delete record.json to use this one",
                               vocabularies.joint() ? "vocab.model"
                                                    : "vocab.source.model or vocab.target.model"));
}

RunConfig with_decoding(const config::Node& saved, const std::vector<std::string>& assignments) {
  config::Layers layers{saved};
  if (assignments.empty()) return load_run_config(layers);
  layers.push_back(config::set_layer(assignments));
  for (const auto& [key, leaf] : config::leaves(layers.back())) {
    if (config::is_within(key, "decode")) continue;
    throw InputError(leaf->where, "only the keys under decode can be set for a trained model");
  }
  return load_run_config(layers);
}

}  // namespace

config::Node saved_config(const RunFolder& folder) {
  return config_in_use(folder, require_record(folder));
}

corpus::Vocabularies load_run_vocabularies(const RunFolder& folder) {
  return own_vocabularies(folder, require_record(folder));
}

RunModel load_run_model(const RunFolder& folder, const Runtime& runtime,
                        const std::vector<std::string>& assignments) {
  std::vector<std::string> doubts;
  const RunRecord record = require_record(folder, &doubts);
  const RunConfig config = with_decoding(config_in_use(folder, record), assignments);
  if (!std::filesystem::exists(folder.model())) {
    throw InputError({folder.path.string()},
                     record.result
                         ? "its model.safetensors is gone"
                         : "it has no model.safetensors, which the first validation saves");
  }
  add_strangers(folder, record, config, doubts);
  for (const std::string& doubt : doubts) log::warn("{}: {}", folder.path.string(), doubt);
  RunModel run =
      saved_run_model(*config.settings, own_vocabularies(folder, record), folder.model(), runtime);
  run.limits.cuts = false;  // Only the run's own sets may be.
  return run;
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

std::string chosen_alignment(const RunFolder& folder) {
  return require_record(folder).result.value_or(RunResult()).scores["dev"].alignment;
}

RunDev load_run_dev(const RunFolder& folder, std::optional<corpus::ParallelText> given) {
  RunRecord record = require_record(folder);
  const RunConfig config = load_run_config({config_in_use(folder, record)});
  if (given) return {std::move(*given), config.settings->evaluate};
  if (config.settings->data.train.empty() && !config.settings->data.task) {
    throw InputError(
        {folder.path.string()},
        "the run has no dev set; name a file of sources, and one of their translations");
  }
  RunDev dev{corpus::load_dev(config.settings->data), config.settings->evaluate};
  if (record.inputs.contains("dev") && record.inputs["dev"] != dev.text.hash) {
    log::warn("{}: the dev set has changed since the run was scored", dev.text.name);
  }
  return dev;
}

}  // namespace attnlab
