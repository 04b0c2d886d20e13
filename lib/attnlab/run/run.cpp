#include <attnlab/base/counted.h>
#include <attnlab/base/files.h>
#include <attnlab/base/log.h>
#include <attnlab/base/machine.h>
#include <attnlab/base/progress.h>
#include <attnlab/corpus/training_pairs.h>
#include <attnlab/ops/mode.h>
#include <attnlab/run/building.h>
#include <attnlab/run/inputs.h>
#include <attnlab/run/rank_work.h>
#include <attnlab/run/run.h>
#include <attnlab/run/saved_model.h>
#include <attnlab/setup/settings.h>
#include <attnlab/train/crew.h>
#include <attnlab/train/idle_settings.h>
#include <attnlab/train/trainer.h>
#include <attnlab/translate/evaluation.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace attnlab {
namespace {

corpus::EncodedCorpus encode_for(const RunModel& run, const Settings& settings,
                                 const corpus::TrainingText& train) {
  return corpus::encode_training(train, run.vocabularies, longest_in_training(settings),
                                 run.runtime.threads)
      .corpus;
}

Validation validate_on(const RunModel& run, const Settings& settings,
                       const corpus::ParallelText& dev) {
  Validation validation = measure_loss(run, dev);
  if (settings.train.validate_by == Criterion::bleu) {
    validation.bleu =
        metrics::Bleu(settings.evaluate).corpus_score(translate_set(run, dev), dev.references);
  }
  return validation;
}

/// The sets in the folder's result, which the config may no longer name.
std::vector<std::string> scored_sets(const RunFolder& folder) {
  std::vector<std::string> sets;
  try {
    for (const auto& entry : read_result(folder.result()).scores) sets.push_back(entry.first);
  } catch (const InputError&) {
    return {};
  }
  return sets;
}

/// Removes the results of a shorter run, and what a killed process was in the middle of saving.
void clear_leftovers(const RunFolder& folder, const std::vector<std::string>& test_sets) {
  for (const std::string& set : scored_sets(folder))
    std::filesystem::remove(folder.hypotheses(set));
  std::filesystem::remove(folder.result());
  std::filesystem::remove(folder.hypotheses("dev"));
  for (const std::string& set : test_sets) std::filesystem::remove(folder.hypotheses(set));
  for (const auto& place :
       {folder.path, folder.checkpoints(), folder.hypotheses("dev").parent_path()}) {
    remove_unfinished_saves(place);
  }
}

/// Trains or resumes, and returns a result that still lacks its scores.
RunResult train_run(const RunModel& run, const Settings& settings,
                    const corpus::EncodedCorpus& pairs, const RunInputs& inputs,
                    const RunFolder& folder, const RunOptions& options) {
  const Runtime& runtime = run.runtime;
  const ModelDescription description = describe_model(run);
  Provenance provenance{.sets = {},
                        .train = inputs.train.hash,
                        .plugins = inputs.plugins,
                        .build = build_id(),
                        .processor = processor_name(),
                        .device = runtime.device,
                        .precision = runtime.precision(),
                        .threads = runtime.threads,
                        .ranks = options.crew != nullptr ? options.crew->size() : 1};
  log::info("{}: {} parameters, {} pairs; {}, {}, {} path, {}{}", options.label,
            description.parameters, pairs.size(), runtime.device, runtime.precision(),
            runtime.fused ? "fused" : "plain", counted(runtime.threads, "thread"),
            provenance.ranks == 1 ? "" : fmt::format(" in each of {} ranks", provenance.ranks));

  const corpus::ParallelText& dev = inputs.sets.at("dev");
  const TrainingJob job{.settings = settings.train,
                        .files = {folder.checkpoints(), folder.metrics(), folder.model()},
                        .validate = [&] { return validate_on(run, settings, dev); },
                        .label = options.label,
                        .crew = options.crew};
  const ops::ModeGuard mode(runtime.mode());
  const TrainingState state = train_model(*run.model, pairs, job);
  log::info("{} updates in {}, {:.0f} target tokens/s", state.update,
            format_duration(state.seconds),
            static_cast<double>(state.target_tokens) / state.seconds);

  const Validation measures = measure_loss(run, dev);
  return {.parameters = description.parameters,
          .updates = state.update,
          .best_update = state.best_update,
          .epochs = state.epochs_done,
          .stopped_early = stops_early(job.settings, state),
          .train_seconds = state.seconds,
          .target_tokens = state.target_tokens,
          .dev_loss = measures.loss,
          .dev_perplexity = std::exp(measures.loss),
          .dev_accuracy = measures.accuracy,
          .scores = {},
          .fused = description.fused,
          .provenance = std::move(provenance)};
}

/// Translates and scores the sets that `result` lacks, and saves it.
RunResult add_scores(RunResult result, const RunModel& run, const RunInputs& inputs,
                     const metrics::BleuOptions& evaluate, const RunFolder& folder) {
  for (const auto& [name, text] : inputs.sets) {
    if (result.scores.contains(name)) continue;
    const std::vector<std::string> hypotheses = translate_set(run, text);
    write_file(folder.hypotheses(name), fmt::format("{}\n", fmt::join(hypotheses, "\n")));
    const SetScores scores = score_set(hypotheses, text, evaluate);
    log::info("{}: BLEU {:.2f}, chrF {:.2f}", name, scores.bleu, scores.chrf);
    result.scores[name] = scores;
    result.provenance.sets[name] = text.hash;
  }
  write_file(folder.result(), to_json(result));
  return result;
}

/// Runs `work` with its messages, and its failure, copied to train.log.
template <typename Work>
RunResult logged_in(const RunFolder& folder, const Work& work) {
  const log::FileSink sink(folder.log());
  try {
    return work();
  } catch (const std::exception& failure) {
    // The caller shows the failure, so here it goes to the file alone.
    const bool was_quiet = log::quiet();
    log::set_quiet(true);
    log::info("stopped: {}", failure.what());
    log::set_quiet(was_quiet);
    throw;
  }
}

}  // namespace

RunResult execute_run(const RunConfig& config, const RunFolder& folder, const RunOptions& options) {
  const Settings& settings = *config.settings;
  if (!std::filesystem::exists(folder.result())) require_room_to_train(settings);
  const RunInputs inputs = read_inputs(config, options.dev_only);
  const RunLock lock(folder);
  const FolderContents contents = inspect_folder(folder, config, inputs);
  if (contents.status.kind == RunStatus::Kind::stale) {
    throw InputError({folder.path.string()},
                     fmt::format("holds other work; choose another folder, or move it away:\n  {}",
                                 fmt::join(contents.status.differences, "\n  ")));
  }
  if (contents.result && contents.status.kind == RunStatus::Kind::finished) {
    log::info("{}: already finished{}", folder.path.string(),
              std::filesystem::exists(folder.model()) ? "" : ", but its weights are gone");
    return *contents.result;
  }
  return logged_in(folder, [&] {
    if (contents.result) {
      record_inputs(folder, config, inputs);
      return add_scores(*contents.result, load_run_model(folder, options.runtime), inputs,
                        settings.evaluate, folder);
    }
    // The folder is claimed only once nothing in the config can still be refused.
    const bool has_vocabularies = corpus::has_vocabularies(folder.path);
    const RunModel run =
        new_run_model(settings,
                      has_vocabularies ? corpus::load_vocabularies(folder.path)
                                       : corpus::cached_vocabularies(settings.vocab, inputs.train),
                      options.runtime);
    const corpus::EncodedCorpus pairs = encode_for(run, settings, inputs.train);
    clear_leftovers(folder, settings.data.test_sets);
    record_inputs(folder, config, inputs);
    if (!has_vocabularies) corpus::save_vocabularies(run.vocabularies, folder.path);
    if (options.crew != nullptr) brief_crew(*options.crew, config, run);
    return add_scores(train_run(run, settings, pairs, inputs, folder, options), run, inputs,
                      settings.evaluate, folder);
  });
}

RunStatus run_status(const RunConfig& config, const RunFolder& folder, bool dev_only) {
  if (!std::filesystem::exists(folder.path)) return {};
  const RunInputs inputs = read_inputs(config, dev_only);
  RunStatus status = inspect_folder(folder, config, inputs).status;
  // Without the lock, a run whose first files appear during the look can seem stale.
  return status.kind == RunStatus::Kind::stale ? inspect_folder(folder, config, inputs).status
                                               : status;
}

RunEstimate estimate_run(const RunConfig& config, const RunOptions& options) {
  const Settings& settings = *config.settings;
  require_room_to_train(settings);
  const RunInputs inputs = read_inputs(config, options.dev_only);
  const RunModel run = new_run_model(
      settings, corpus::cached_vocabularies(settings.vocab, inputs.train), options.runtime);
  const corpus::EncodedCorpus pairs = encode_for(run, settings, inputs.train);
  const ops::ModeGuard mode(options.runtime.mode());
  const int64_t updates = planned_updates(pairs, settings.train);
  warn_of_idle_settings(settings.train, updates, pairs);
  return {.parameters = run.model->parameter_count(),
          .updates = updates,
          .seconds = static_cast<double>(updates) * time_update(*run.model, pairs, settings.train)};
}

}  // namespace attnlab
