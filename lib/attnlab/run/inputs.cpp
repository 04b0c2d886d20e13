#include <attnlab/base/files.h>
#include <attnlab/base/hash.h>
#include <attnlab/base/log.h>
#include <attnlab/run/inputs.h>
#include <attnlab/setup/plugins.h>
#include <attnlab/setup/settings.h>
#include <attnlab/train/checkpoints.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

namespace attnlab {
namespace {

using InputHashes = std::map<std::string, std::string>;

InputHashes read_hashes(const std::filesystem::path& file) {
  try {
    return nlohmann::json::parse(read_file(file)).get<InputHashes>();
  } catch (const nlohmann::json::exception& error) {
    throw InputError({file.string()}, std::string("damaged: ") + error.what());
  }
}

/// Files that a run would overwrite, in a folder that no run has claimed.
std::vector<std::string> foreign_files(const RunFolder& folder) {
  std::vector<std::string> found;
  for (const auto& path : {folder.config(), folder.model(), folder.checkpoints(), folder.metrics(),
                           folder.result(), folder.hypotheses("dev")}) {
    if (!std::filesystem::exists(path)) continue;
    found.push_back(fmt::format("{} is there, but is not a run's: {} is missing",
                                path.lexically_relative(folder.path).string(),
                                folder.input_hashes().filename().string()));
  }
  if (found.empty() && corpus::has_vocabularies(folder.path)) {
    found.emplace_back("a vocabulary is there, but is not a run's");
  }
  return found;
}

/// Whether a key only says where an input comes from, which that input's hash covers.
bool names_an_input(const std::string& key) {
  return (key.starts_with("data.") && key != "data.max_length") || key.starts_with("vocab.model");
}

bool is_longer(const TrainSettings& now, const TrainSettings& before) {
  if (now.epochs.has_value() != before.epochs.has_value()) return false;
  return now.epochs > before.epochs || now.steps > before.steps;
}

std::vector<std::string> changed_settings(const RunConfig& before, const RunConfig& now) {
  const TrainSettings& train = now.settings->train;
  std::vector<std::string> changes;
  for (const auto& change : config::differences(before.resolved.tree, now.resolved.tree)) {
    if (names_an_input(change.path)) continue;
    const bool raised = (change.path == "train.epochs" || change.path == "train.steps") &&
                        is_longer(train, before.settings->train);
    if (raised && !train.schedule.depends_on_length()) continue;
    changes.push_back(fmt::format("{} was {} and is now {}{}", change.path, change.before,
                                  change.after,
                                  raised ? ", and the schedule depends on the length" : ""));
  }
  return changes;
}

std::string changed_text(const std::string& name, const std::string& file) {
  return fmt::format("the {} data has changed ({})", name, file);
}

std::vector<std::string> changed_plugins(InputHashes before, const InputHashes& plugins) {
  std::vector<std::string> changes;
  for (const auto& [part, hash] : plugins) {
    // A part that is new to the run shows as a changed setting.
    if (!before.contains(part) || before[part] == hash) continue;
    changes.push_back(fmt::format("the plugin that defines \"{}\" has changed", part));
  }
  return changes;
}

std::vector<std::string> changed_inputs(InputHashes before, const RunInputs& now) {
  std::vector<std::string> changes = changed_plugins(before, now.plugins);
  InputHashes hashes = now.hashes;
  if (before["train"] != hashes["train"])
    changes.push_back(changed_text("training", now.train.name));
  if (before["dev"] != hashes["dev"])
    changes.push_back(changed_text("dev", now.sets.at("dev").name));
  if (before["vocab"] != hashes["vocab"]) changes.emplace_back("the given vocabulary has changed");
  return changes;
}

/// The result, less any score whose translation is gone.
std::optional<RunResult> intact_result(const RunFolder& folder) {
  if (!std::filesystem::exists(folder.result())) return std::nullopt;
  try {
    RunResult result = read_result(folder.result());
    std::erase_if(result.scores, [&](const auto& score) {
      return !std::filesystem::exists(folder.hypotheses(score.first));
    });
    return result;
  } catch (const InputError& damage) {
    log::warn("{}", damage.what());
    return std::nullopt;
  }
}

}  // namespace

RunInputs read_inputs(const RunConfig& config, bool dev_only) {
  const Settings& settings = *config.settings;
  RunInputs inputs;
  inputs.train = corpus::open_train(settings.data);
  inputs.sets["dev"] = corpus::load_dev(settings.data);
  if (!dev_only) {
    for (const std::string& name : settings.data.test_sets) {
      inputs.sets[name] = corpus::load_test(settings.data, name);
    }
  }
  inputs.hashes = {{"train", inputs.train.hash}, {"dev", inputs.sets["dev"].hash}};
  for (const auto& model : settings.vocab.models) inputs.hashes["vocab"] += sha256_file(model);
  inputs.plugins = plugin_hashes(config.resolved.tree);
  inputs.hashes.insert(inputs.plugins.begin(), inputs.plugins.end());
  return inputs;
}

FolderContents inspect_folder(const RunFolder& folder, const RunConfig& config,
                              const RunInputs& inputs) {
  using Kind = RunStatus::Kind;
  if (!std::filesystem::exists(folder.input_hashes())) {
    const std::vector<std::string> foreign = foreign_files(folder);
    return {{foreign.empty() ? Kind::missing : Kind::stale, foreign}};
  }
  if (!std::filesystem::exists(folder.config())) {
    // The hashes are written first, so a run that was killed at its very start has only them.
    if (!corpus::has_vocabularies(folder.path)) return {{Kind::missing}};
    return {{Kind::stale, {"its config.yaml is missing"}}};
  }

  RunConfig before;
  try {
    before = load_run_config(folder.config());
  } catch (const InputError& fault) {
    // As when a plugin has lost a setting, or is no longer used.
    return {{Kind::stale, {fmt::format("its config no longer loads: {}", fault.what())}}};
  }
  std::vector<std::string> changes = changed_settings(before, config);
  std::ranges::move(changed_inputs(read_hashes(folder.input_hashes()), inputs),
                    std::back_inserter(changes));
  std::optional<RunResult> result = intact_result(folder);
  std::vector<std::string> unscored;
  for (const auto& [name, text] : inputs.sets) {
    if (!result || !result->scores.contains(name)) {
      unscored.push_back(name);
    } else if (name != "dev" && result->provenance.sets[name] != text.hash) {
      changes.push_back(changed_text(name, text.name));
    }
  }
  if (!changes.empty()) return {{Kind::stale, changes}};
  const TrainSettings& train = config.settings->train;
  if (!result || is_longer(train, before.settings->train)) return {{Kind::unfinished}};
  if (!std::filesystem::exists(folder.model())) {
    // Checkpoints rebuild a lost model. Without them, to train again would replace the scores.
    if (!Checkpoints(folder.checkpoints(), train).empty()) return {{Kind::unfinished}};
    if (!unscored.empty()) {
      return {{Kind::stale,
               {fmt::format("its weights are gone, so {} cannot be translated",
                            fmt::join(unscored, " and "))}}};
    }
  }
  return {{unscored.empty() ? Kind::finished : Kind::unfinished}, result};
}

void warn_of_changed_plugins(const RunFolder& folder, const RunConfig& config) {
  const InputHashes plugins = plugin_hashes(config.resolved.tree);
  if (plugins.empty() || !std::filesystem::exists(folder.input_hashes())) return;
  for (const std::string& change : changed_plugins(read_hashes(folder.input_hashes()), plugins)) {
    log::warn("{}: {} since it was trained", folder.path.string(), change);
  }
}

void record_inputs(const RunFolder& folder, const RunConfig& config, const RunInputs& inputs) {
  write_file(folder.input_hashes(), nlohmann::json(inputs.hashes).dump(2) + '\n');
  write_file(folder.config(), config::to_yaml(config.resolved.tree));
}

}  // namespace attnlab
