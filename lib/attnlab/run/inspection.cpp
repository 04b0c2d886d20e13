#include <attnlab/config/parse.h>
#include <attnlab/run/evaluations.h>
#include <attnlab/run/identity.h>
#include <attnlab/run/inspection.h>
#include <attnlab/run/output_cap.h>
#include <attnlab/setup/settings.h>
#include <attnlab/train/checkpoints.h>
#include <attnlab/train/trainer.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

namespace attnlab {
namespace {

using StatusKind = RunStatus::Kind;

std::optional<RunResult> shown_result(const RunFolder& folder) {
  try {
    return read_result(folder.result());
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// Files that a run would overwrite, in a folder that no run has claimed.
std::vector<std::string> foreign_files(const RunFolder& folder) {
  std::vector<std::string> found;
  if (std::filesystem::exists(folder.record()) || std::filesystem::exists(folder.input_hashes()) ||
      shown_result(folder)) {
    return found;
  }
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

/// Whether a result that has ended would go on under these settings.
bool trains_on(const RunResult& result, const TrainSettings& before, const TrainSettings& now) {
  if (result.stopped_early && now.patience && now.patience <= before.patience) return false;
  TrainingState done;
  done.update = result.updates;
  done.epochs_done = result.epochs;
  return !has_full_length(now, done);
}

class FolderInspector {
 public:
  FolderInspector(const RunFolder& folder, const RunConfig& config, const RunInputs& inputs)
      : folder_(folder), config_(config), train_(config.settings->train), inputs_(inputs) {}

  FolderContents inspect(bool accept_plugins) {
    if (auto foreign = foreign_files(folder_); !foreign.empty()) return stale(std::move(foreign));
    // A run that has saved no training binds the folder to nothing.
    if (!std::filesystem::exists(folder_.model()) && !std::filesystem::exists(folder_.result()) &&
        Checkpoints(folder_.checkpoints(), train_).empty()) {
      return {};
    }
    try {
      read_record();
    } catch (const InputError& fault) {
      return stale({fault.what()});
    }
    if (auto changes = differences(accept_plugins); !changes.empty()) return stale(changes);

    found_.status.kind = StatusKind::unfinished;
    const std::optional<RunResult>& result = found_.record.result;
    if (!result) return found_;
    if (!trains_on(*result, found_.config.settings->train, train_)) return inspect_trained();
    if (newest_state()) return found_;
    return stale(
        {fmt::format("it ended after {} updates, and has no intact checkpoint to go on "
                     "from; train.init_from can start another run from its weights",
                     result->updates)});
  }

 private:
  static FolderContents stale(std::vector<std::string> differences) {
    return {{.kind = StatusKind::stale, .differences = std::move(differences)}};
  }

  void read_record() {
    const std::optional<RunRecord> saved = saved_record(folder_, found_.damage);
    found_.is_recorded = saved.has_value();
    found_.record = saved ? *saved : implied_record(folder_);
    try {
      found_.config = load_run_config(
          {config::parse_yaml(found_.record.config, folder_.config().string(), folder_.path)});
    } catch (const InputError& fault) {
      // As when a plugin has lost a setting, or is no longer used.
      throw InputError(fmt::format("its config no longer loads: {}", fault.what()));
    }
    config_ = with_cap(with_centre_as_started(found_.config, config_, &found_.status.warnings),
                       found_.record.cap);
    if (!saved) imply_translations(found_.record, found_.config, folder_);
  }

  std::optional<TrainingState> newest_state() const {
    return Checkpoints(folder_.checkpoints(), train_, found_.record.id).newest_state();
  }

  TrainingState progress() const {
    TrainingState state = newest_state().value_or(TrainingState());
    const std::optional<RunResult>& result = found_.record.result;
    if (result && result->updates != state.update) {
      state.update = state.longest_wait = result->updates;
      state.epochs_done = result->epochs;
    }
    return state;
  }

  std::vector<std::string> differences(bool accept_plugins) {
    std::vector<std::string> changes =
        changed_training(found_.config, config_, [&] { return progress(); });
    std::ranges::move(changed_inputs(found_.record, config_, inputs_), std::back_inserter(changes));
    found_.plugins = rebuilt_plugins(found_.record.inputs, inputs_.plugins);
    if (accept_plugins) return changes;
    for (const std::string& part : found_.plugins) {
      changes.push_back(
          fmt::format("the plugin that defines \"{}\" has changed (if it was only rebuilt, add "
                      "--accept-plugins)",
                      part));
    }
    return changes;
  }

  FolderContents inspect_trained() {
    found_.status.trains = false;
    check_model();
    check_copies();
    const std::vector<std::string> untranslated =
        untranslated_sets(found_.record, config_, *inputs_.texts, folder_);
    if (!found_.has_model && !found_.rebuilds && !untranslated.empty()) {
      return stale({fmt::format("its weights are gone, so {} cannot be translated",
                                fmt::join(untranslated, " and "))});
    }
    if (!found_.rebuilds && found_.damage.empty() && found_.plugins.empty() &&
        is_evaluated(found_.record, found_.config, config_, *inputs_.texts, folder_)) {
      found_.status.kind = StatusKind::finished;
      found_.status.is_recorded = found_.is_recorded;
    }
    return found_;
  }

  void check_model() {
    const RunRecord& record = found_.record;
    const std::string hash = hash_if_there(folder_.model());
    found_.has_model = !hash.empty() && hash == record.weights;
    found_.rebuilds = !found_.has_model && newest_state();
    const std::string wrong = "model.safetensors is damaged, or is not this run's";
    if (found_.rebuilds) {
      found_.damage.push_back(hash.empty() ? "model.safetensors is gone" : wrong);
    } else if (!found_.has_model && !hash.empty()) {
      found_.status.warnings.push_back(wrong + ", and no checkpoint is left to rebuild it");
    }
    const std::string vocabulary = vocabulary_hash(folder_);
    if (found_.has_model && (vocabulary.empty() || vocabulary != record.vocabulary)) {
      found_.damage.emplace_back("the vocabulary is missing or damaged, or is not this run's");
    }
    const std::string metrics = hash_if_there(folder_.metrics());
    if (!found_.rebuilds && !metrics.empty() && metrics != record.metrics) {
      found_.status.warnings.emplace_back("metrics.jsonl is cut short, or is not this run's");
    }
  }

  /// The files that show the record.
  void check_copies() {
    RunRecord& record = found_.record;
    const ConfigFile config = state_of_config(folder_, record);
    if (config == ConfigFile::lost) found_.damage.emplace_back("config.yaml is gone or cut short");
    if (config == ConfigFile::edited) {
      found_.status.warnings.emplace_back(
          "config.yaml was edited, or is not this run's; the scores are under the settings in "
          "record.json");
    }
    if (listed_inputs(folder_) != record.inputs) {
      found_.damage.emplace_back("inputs.json is missing or damaged, or is not this run's");
    }
    if (!record.result || record.result->scores.empty()) return;
    // The scores and counts tie it to the run.
    const std::optional<RunResult> shown = shown_result(folder_);
    RunResult expected = *record.result;
    if (shown) expected.provenance = shown->provenance;
    if (!shown || to_json(*shown) != to_json(expected)) {
      found_.damage.emplace_back("result.json is missing or damaged, or is not this run's");
    }
  }

  const RunFolder& folder_;
  RunConfig config_;
  const TrainSettings& train_;
  const RunInputs& inputs_;
  FolderContents found_;
};

}  // namespace

FolderContents inspect_folder(const RunFolder& folder, const RunConfig& config,
                              const RunInputs& inputs, bool accept_plugins) {
  return FolderInspector(folder, config, inputs).inspect(accept_plugins);
}

}  // namespace attnlab
