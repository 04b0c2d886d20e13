#include <attnlab/attention/written_formula.h>
#include <attnlab/base/files.h>
#include <attnlab/base/log.h>
#include <attnlab/run/acceptance.h>
#include <attnlab/run/building.h>
#include <attnlab/run/copies.h>
#include <attnlab/run/evaluations.h>
#include <attnlab/run/kept_plugins.h>
#include <attnlab/run/training.h>
#include <attnlab/setup/idle_settings.h>
#include <attnlab/setup/settings.h>
#include <attnlab/train/trainer.h>
#include <attnlab/train/updater.h>
#include <attnlab/translate/scores.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <optional>

namespace attnlab {
namespace {

/// Runs `work` with its messages, and its failure, copied to train.log.
template <typename Work>
void logged_in(const RunFolder& folder, const Work& work) {
  const log::FileSink sink(folder.log());
  try {
    work();
  } catch (const std::exception& failure) {
    // The caller shows the failure, so here it goes to the file alone.
    const bool was_quiet = log::quiet();
    log::set_quiet(true);
    log::info("stopped: {}", failure.what());
    log::set_quiet(was_quiet);
    throw;
  }
}

/// Nothing vouches for the files of a folder without a record but the loss that they give.
void measure_dev_again(RunResult& result, const RunModel& run, const RunTexts& texts,
                       bool is_same_text) {
  RunResult now = result;
  measure_dev(now, run, texts);
  const bool bf16 = run.runtime.bf16 || result.provenance.precision == "bf16";
  if (is_same_text && is_same_loss(result.dev_loss, now.dev_loss, bf16)) return;
  if (is_same_text) {
    log::warn(
        "the dev loss is {:.4f}, but was {:.4f}: the model, the vocabulary or config.yaml "
        "has been changed",
        now.dev_loss, result.dev_loss);
  }
  result = now;
}

void complete_run(Inspection& run, const RunOptions& options) {
  RunRecord& record = run.record;
  const RunFolder& folder = run.folder;
  warn_of_idle_decoding(run.config.settings->decode);
  for (const auto& set : run.inputs.texts->sets)
    doubt_references(set.second, run.config.settings->scoring_of(set.first));
  for (const auto& place : {folder.path, folder.earlier(), folder.outputs()})
    remove_unfinished_saves(place);
  accept_plugins(run, options.runtime);
  record.divergence.clear();
  record.is_hopeless = false;

  std::optional<RunModel> model;
  const auto final_model = [&]() -> const RunModel& {
    if (!model) {
      model = saved_run_model(*run.config.settings, corpus::load_vocabularies(folder.path),
                              folder.model(), options.runtime);
    }
    return *model;
  };
  const bool trains = run.standing != Standing::trained || run.weights == Weights::in_checkpoint;
  if (trains) {
    model = train_run(run, options);
  } else {
    if (run.weights == Weights::in_model) mend_vocabularies(run);
    // From here on a kill leaves test/ at odds with result.json, which only a record can tell.
    if (!record.is_saved) save_record(folder, record);
  }
  const bool is_same_dev = record.inputs["dev"] == run.inputs.hashes.at("dev");
  if (record.result && run.weights == Weights::in_model &&
      (!is_same_dev || (!trains && !record.is_saved))) {
    measure_dev_again(*record.result, final_model(), *run.inputs.texts, is_same_dev);
  }
  evaluate_run(run, final_model);
  enter_config(run);
  publish_record(folder, record);
}

/// Runs `complete_run`, and enters a divergence in the record, where any process can see it.
void complete_or_concede(Inspection& run, const RunOptions& options) {
  const auto concede = [&](const std::exception& cause) {
    if (run.record.id.empty()) return;  // It never began.
    run.record.divergence = cause.what();
    save_record(run.folder, run.record);
  };
  try {
    complete_run(run, options);
  } catch (const Diverged& cause) {
    concede(cause);
    throw;
  } catch (const Hopeless& cause) {
    run.record.is_hopeless = true;
    concede(cause);
    throw;
  } catch (const FormulaNotFinite& cause) {
    concede(cause);
    throw;
  }
}

}  // namespace

void require_not_stale(const Inspection& run) {
  if (run.standing != Standing::stale) return;
  throw InputError({run.folder.path.string()},
                   fmt::format("holds other work; choose another folder, or move it away:\n  {}",
                               fmt::join(run.remarks, "\n  ")));
}

RunResult execute_run(const RunConfig& config, const RunFolder& folder, const RunOptions& options) {
  InputReader reader(options.dev_only);
  // What can be refused at once leaves no folder behind.
  if (!std::filesystem::exists(folder.result())) require_room_to_train(*config.settings);
  const config::Node& inherited = options.inherited.defaults;
  if (!std::filesystem::exists(folder.path)) reader.read(with_defaults(config, inherited));
  const RunLock lock(folder);
  Inspection run = inspect_run(folder, config, reader, options.accept_plugins, inherited);
  require_not_stale(run);
  const auto tell = [&] {
    for (const std::string& remark : run.remarks) log::warn("{}: {}", folder.path.string(), remark);
    for (const auto& [key, today, kept] : config::differences(
             with_choices(config, run.inputs.choices).resolved.tree, run.config.resolved.tree)) {
      if (run.kept.find(key) == nullptr || config::is_within(key, "data")) continue;
      log::info("{}: it keeps its {}: {}, though the default is now {}", folder.path.string(), key,
                kept, today);
    }
    if (const config::Node* data = run.kept.find("data"))
      log::info("{}: it keeps its data: {}", folder.path.string(), config::to_flow(*data));
    if (run.standing == Standing::finished) return;
    for (const DataChoice& choice : choices_in(run.config, run.inputs.choices)) {
      if (run.standing == Standing::empty || config::is_within(choice.key, "evaluate"))
        log::info("{}", choice.sentence());
    }
  };
  if (run.standing == Standing::finished) {
    tell();
    if (!run.record.is_saved) save_record(folder, run.record);
    keep_plugins(folder, run.record.inputs);
    log::info("{}: already finished{}", folder.path.string(),
              run.weights == Weights::gone ? ", but its weights are gone" : "");
  } else {
    logged_in(folder, [&] {
      tell();
      blaming_extreme_numbers(config.resolved.tree, [&] { complete_or_concede(run, options); });
    });
  }
  RunResult result = read_result(folder.result());
  std::erase_if(result.scores,
                [&](const auto& set) { return !run.inputs.texts->sets.contains(set.first); });
  return result;
}

bool take_training(const RunConfig& config, const RunFolder& folder, const RunFolder& source,
                   const RunOptions& options) {
  if (!std::filesystem::exists(source.path)) return false;
  InputReader reader(options.dev_only);
  std::optional<RunLock> source_lock;
  if (access((exists(source.lock()) ? source.lock() : source.path).c_str(), W_OK) == 0)
    source_lock.emplace(source);
  Inspection theirs = inspect_run(source, config, reader, options.accept_plugins);
  if (theirs.standing == Standing::empty || theirs.standing == Standing::stale) return false;
  const RunLock lock(folder);
  Inspection own = inspect_run(folder, config, reader, options.accept_plugins, theirs.kept);
  if (own.standing > Standing::unfinished) return true;
  if (own.standing == theirs.standing) return false;
  if (theirs.standing == Standing::finished) enter_config(theirs);
  logged_in(folder, [&] {
    log::info("{} has the same training, which is not done again", source.path.string());
    reopen_run(folder, own.record);
    copy_run(source, theirs.record, folder);
  });
  return true;
}

}  // namespace attnlab
