#include <attnlab/run/evaluations.h>
#include <attnlab/run/identity.h>
#include <attnlab/run/inspection.h>
#include <attnlab/setup/settings.h>
#include <attnlab/train/checkpoints.h>
#include <attnlab/train/trainer.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

namespace attnlab {
namespace {

Standing stale_for(Inspection& run, std::vector<std::string> reasons) {
  run.remarks = std::move(reasons);
  return Standing::stale;
}

/// Reads the record of a folder that holds training, and sets `kept` to all the defaults in it.
/// Throws InputError if the files are no run's, or do not say which.
bool read_training(Inspection& run) {
  const RunFolder& folder = run.folder;
  const bool has_checkpoint = Checkpoints::last_update(folder.checkpoints()) > 0;
  const bool has_training = has_checkpoint || exists(folder.model()) || exists(folder.result());
  // A run that has saved no training binds the folder to nothing.
  if (!has_training && std::filesystem::exists(folder.record())) return false;
  run.record = open_record(folder, &run.remarks).value_or(RunRecord());
  if (run.record.config.yaml.empty() || (run.record.inputs.empty() && !has_checkpoint)) {
    for (const auto& path : {folder.config(), folder.model(), folder.checkpoints(),
                             folder.metrics(), folder.result(), folder.hypotheses("dev")}) {
      if (!std::filesystem::exists(path)) continue;
      throw InputError(
          fmt::format("{} is there, but no intact record.json says what it was trained on",
                      path.lexically_relative(folder.path).string()));
    }
    if (corpus::has_vocabularies(folder.path))
      throw InputError("a vocabulary is there, but is not a run's");
  }
  if (!has_training) return false;
  try {
    run.saved = load_saved(run.record.config, folder.config());
    run.kept = stored_defaults(run.saved, run.config);
  } catch (const InputError& fault) {
    // As when a plugin has lost a setting, or is no longer used.
    throw InputError(fmt::format("its config no longer loads: {}", fault.what()));
  }
  return true;
}

std::optional<TrainingState> newest_state(const Inspection& run) {
  return Checkpoints(run.folder.checkpoints(), run.config.settings->train, run.record.id)
      .newest_state();
}

TrainingState progress_of(const Inspection& run) {
  TrainingState state = newest_state(run).value_or(TrainingState());
  const std::optional<RunResult>& result = run.record.result;
  if (result && result->updates != state.update) {
    state.update = state.longest_wait = result->updates;
    state.epochs_done = result->epochs;
  }
  return state;
}

/// Whether a result that has ended would go on under these settings.
bool trains_on(const RunResult& result, const TrainSettings& before, const TrainSettings& now) {
  if (result.stopped_early && now.patience && now.patience <= before.patience) return false;
  return !has_full_length(now,
                          {.update = result.updates, .epochs_done = result.epochs, .recent = {}});
}

/// The scores and counts tie result.json to the run.
bool shows_result(const RunFolder& folder, RunResult expected) {
  try {
    const RunResult shown = read_result(folder.result());
    expected.provenance = shown.provenance;
    return shown == expected;
  } catch (const InputError&) {
    return expected.scores.empty();
  }
}

/// Adds a remark on each file of a trained run that is amiss. Returns whether any can be mended.
bool check_files(Inspection& run, const RunResult& result) {
  const RunFolder& folder = run.folder;
  const RunRecord& record = run.record;
  bool mends = !run.remarks.empty();
  const auto check = [&](bool is_amiss, bool can_mend, const char* remark) {
    if (is_amiss) run.remarks.emplace_back(remark);
    mends = mends || (is_amiss && can_mend);
  };
  const std::string model = hash_if_there(folder.model());
  const bool has_model = !model.empty() && model == record.weights;
  const bool rebuilds = !has_model && newest_state(run);
  if (has_model || rebuilds) run.weights = has_model ? Weights::in_model : Weights::in_checkpoint;
  check(rebuilds && model.empty(), true, "model.safetensors is gone");
  check(!has_model && !model.empty(), rebuilds,
        "model.safetensors is damaged, or is not this run's");
  check(has_model && (record.vocabulary.empty() || vocabulary_hash(folder) != record.vocabulary),
        true, "the vocabulary is missing or damaged, or is not this run's");
  const std::string metrics = hash_if_there(folder.metrics());
  check(!rebuilds && !metrics.empty() && metrics != record.metrics, false,
        "metrics.jsonl is cut short, or is not this run's");
  const ConfigFile config = state_of_config(folder, record);
  check(config == ConfigFile::lost, true, "config.yaml is gone or cut short");
  check(config == ConfigFile::edited, false,
        "config.yaml was edited, or is not this run's; the scores are under the settings in "
        "record.json");
  check(!shows_result(folder, result), true,
        "result.json is missing or damaged, or is not this run's");
  return mends;
}

/// A stored recipe may not even load with keys that have changed, which are then named as a change.
RunConfig with_kept_defaults(Inspection& run) {
  try {
    return with_defaults(run.config, run.kept);
  } catch (const InputError&) {
    run.kept = recipe_part(run.config, run.kept, /*is_within=*/false);
    return with_defaults(run.config, run.kept);
  }
}

Standing standing_of(Inspection& run, bool accept_plugins) {
  if (run.record.inputs.empty()) {
    // The record is lost, but checkpoints carry the hash that their training began with.
    if (progress_of(run).run != training_hash(run.saved, run.inputs.hashes)) {
      return stale_for(run, {"no intact record.json says what it was trained on"});
    }
    run.record.inputs = run.inputs.hashes;
  }
  std::vector<std::string> changes =
      changed_training(run.saved, run.config, [&] { return progress_of(run); });
  std::ranges::move(changed_inputs(run.record, run.config, run.inputs),
                    std::back_inserter(changes));
  const std::vector<std::string> rebuilt = rebuilt_plugins(run.record.inputs, run.inputs.plugins);
  for (const std::string& part : accept_plugins ? std::vector<std::string>() : rebuilt) {
    changes.push_back(fmt::format(
        "the plugin that defines \"{}\" has changed (if it was only rebuilt, add --accept-plugins)",
        part));
  }
  if (!changes.empty()) return stale_for(run, changes);

  if (!run.record.result) return Standing::unfinished;
  const RunResult& result = *run.record.result;
  if (trains_on(result, run.saved.settings->train, run.config.settings->train)) {
    if (result.updates == 0 || newest_state(run)) return Standing::unfinished;
    return stale_for(
        run, {fmt::format("it ended after {} updates, and has no intact checkpoint to go on "
                          "from; train.init_from can start another run from its weights",
                          result.updates)});
  }
  const bool mends = check_files(run, result);
  const OwedSets owed = owed_sets(run);
  if (run.weights == Weights::gone && !owed.need_model.empty()) {
    return stale_for(run,
                     {fmt::format("its weights are gone, so {} cannot be translated or measured",
                                  fmt::join(owed.need_model, " and "))});
  }
  for (const std::string& file : owed.amiss)
    run.remarks.push_back(fmt::format("test/{} is missing or damaged, or is not this run's", file));
  return mends || !rebuilt.empty() || !owed.all.empty() ? Standing::trained : Standing::finished;
}

}  // namespace

Inspection inspect_run(const RunFolder& folder, const RunConfig& config, InputReader& reader,
                       bool accept_plugins, const config::Node& inherited) {
  Inspection run{folder, config, {}, inherited};
  bool has_training = false;
  try {
    has_training = read_training(run);
  } catch (const InputError& fault) {
    run.standing = stale_for(run, {fault.what()});
  }
  // Stored defaults say how files are read, and outweigh what those would have chosen today.
  run.inputs = reader.read(with_kept_defaults(run));
  const RunConfig today = with_choices(config, run.inputs.choices);
  run.kept = departures(today, run.kept);
  run.config = with_defaults(today, run.kept);
  if (has_training) run.standing = standing_of(run, accept_plugins);
  if (run.standing == Standing::empty) run.record = {};
  return run;
}

}  // namespace attnlab
