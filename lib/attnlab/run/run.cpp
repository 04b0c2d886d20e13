#include <attnlab/base/files.h>
#include <attnlab/base/log.h>
#include <attnlab/run/acceptance.h>
#include <attnlab/run/building.h>
#include <attnlab/run/evaluations.h>
#include <attnlab/run/identity.h>
#include <attnlab/run/keeping.h>
#include <attnlab/run/kept_plugins.h>
#include <attnlab/run/output_cap.h>
#include <attnlab/run/run.h>
#include <attnlab/run/training.h>
#include <attnlab/setup/idle_settings.h>
#include <attnlab/setup/settings.h>
#include <attnlab/translate/scores.h>
#include <fmt/ranges.h>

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

void complete_run(FolderContents& contents, const RunConfig& given, const RunInputs& inputs,
                  const RunFolder& folder, const RunOptions& options) {
  RunRecord& record = contents.record;
  RunConfig config = with_cap(with_centre_as_started(contents.config, given), record.cap);
  for (const std::string& damage : contents.damage)
    log::warn("{}: {}", folder.path.string(), damage);
  warn_of_idle_decoding(config.settings->decode);
  for (const auto& set : inputs.texts->sets)
    doubt_references(set.second, config.settings->evaluate);
  for (const auto& place :
       {folder.path, folder.evaluations(), folder.hypotheses("dev").parent_path()}) {
    remove_unfinished_saves(place);
  }
  if (!contents.plugins.empty()) accept_plugins(contents, inputs, folder, options.runtime);

  std::optional<RunModel> model;
  const auto final_model = [&]() -> const RunModel& {
    if (!model) {
      model = saved_run_model(*config.settings, corpus::load_vocabularies(folder.path),
                              folder.model(), options.runtime);
    }
    return *model;
  };
  const bool trains = contents.status.trains || contents.rebuilds;
  if (trains) {
    model = train_run(contents, config, inputs, folder, options);
  } else {
    if (contents.has_model) mend_vocabularies(record, config, inputs, folder);
    // From here on a kill leaves test/ at odds with result.json, which only a record can tell.
    if (!contents.is_recorded) save_record(folder, record);
  }
  const bool is_same_dev = record.inputs["dev"] == inputs.hashes.at("dev");
  if (record.result && contents.has_model && (!is_same_dev || (!trains && !contents.is_recorded))) {
    measure_dev_again(*record.result, final_model(), *inputs.texts, is_same_dev);
  }
  evaluate_run(record, contents.config, config, *inputs.texts, folder, final_model);
  enter_config(record, config, inputs);
  publish_record(folder, record);
}

}  // namespace

RunResult execute_run(const RunConfig& config, const RunFolder& folder, const RunOptions& options) {
  if (!std::filesystem::exists(folder.result())) require_room_to_train(*config.settings);
  const RunInputs inputs = InputReader(options.dev_only).read(config);
  const RunLock lock(folder);
  FolderContents contents = inspect_folder(folder, config, inputs, options.accept_plugins);
  if (contents.status.kind == RunStatus::Kind::stale) {
    throw InputError({folder.path.string()},
                     fmt::format("holds other work; choose another folder, or move it away:\n  {}",
                                 fmt::join(contents.status.differences, "\n  ")));
  }
  for (const std::string& warning : contents.status.warnings) {
    log::warn("{}: {}", folder.path.string(), warning);
  }
  if (contents.status.kind == RunStatus::Kind::finished) {
    if (!contents.is_recorded) save_record(folder, contents.record);
    keep_plugins(folder, contents.record.inputs);
    log::info("{}: already finished{}", folder.path.string(),
              contents.has_model ? "" : ", but its weights are gone");
  } else {
    logged_in(folder, [&] {
      blaming_extreme_numbers(config.resolved.tree,
                              [&] { complete_run(contents, config, inputs, folder, options); });
    });
  }
  RunResult result = read_result(folder.result());
  std::erase_if(result.scores,
                [&](const auto& set) { return !inputs.texts->sets.contains(set.first); });
  return result;
}

RunStatus run_status(const RunConfig& config, const RunFolder& folder, InputReader& reader,
                     bool accept_plugins) {
  if (!std::filesystem::exists(folder.path)) return {};
  const RunInputs inputs = reader.read(config);
  const auto look = [&] {
    try {
      return inspect_folder(folder, config, inputs, accept_plugins).status;
    } catch (const InputError& fault) {
      return RunStatus{.kind = RunStatus::Kind::stale, .differences = {fault.what()}};
    }
  };
  // Without the lock, a run whose files change during the look can seem stale.
  const RunStatus status = look();
  return status.kind == RunStatus::Kind::stale ? look() : status;
}

void record_run(const RunConfig& config, const RunFolder& folder, InputReader& reader) {
  const FileLock lock(folder.lock(), std::chrono::milliseconds(0));
  if (!lock.held()) return;
  const FolderContents contents = inspect_folder(folder, config, reader.read(config), false);
  if (!contents.status.is_recorded) save_record(folder, contents.record);
}

bool share_training(const RunConfig& config, const RunFolder& folder, const RunFolder& twin,
                    const RunOptions& options) {
  const RunInputs inputs = InputReader(/*dev_only=*/true).read(config);
  const FolderContents theirs = inspect_folder(twin, config, inputs, options.accept_plugins);
  if (theirs.status.trains || !theirs.has_model) return false;
  const RunLock lock(folder);
  FolderContents own = inspect_folder(folder, config, inputs, options.accept_plugins);
  if (own.status.kind == RunStatus::Kind::stale || !own.status.trains) return false;
  logged_in(folder, [&] {
    log::info("{} has the same training, which is not done again", twin.path.string());
    reopen_run(folder, own.record);
    copy_training(twin, theirs.record, folder);
  });
  return true;
}

}  // namespace attnlab
