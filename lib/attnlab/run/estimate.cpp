#include <attnlab/base/log.h>
#include <attnlab/ops/mode.h>
#include <attnlab/run/building.h>
#include <attnlab/run/data_checks.h>
#include <attnlab/run/estimate.h>
#include <attnlab/run/fine_tuning.h>
#include <attnlab/run/training.h>
#include <attnlab/setup/idle_settings.h>
#include <attnlab/setup/recipe.h>
#include <attnlab/setup/settings.h>
#include <attnlab/train/freezing.h>
#include <attnlab/train/idle_settings.h>
#include <attnlab/train/trainer.h>

#include <cmath>

namespace attnlab {

RunEstimate estimate_run(const RunConfig& config, const RunInputs& inputs,
                         const RunOptions& options, std::span<const RunConfig> ancestors,
                         std::optional<int64_t> most_pairs) {
  const Settings& settings = *config.settings;
  require_room_to_train(settings);
  RunTexts texts = *inputs.texts;
  const int64_t all_pairs = texts.train.size;
  if (most_pairs && all_pairs > *most_pairs) {
    texts.train = corpus::sample_of(texts.train, *most_pairs);
    log::info("the vocabulary, the checks and the estimate are of {} of the {} training pairs",
              texts.train.size, all_pairs);
  }
  const bool has_start = inputs.hashes.contains("init");
  const bool begins = !options.inherited.from_own_system;
  // A run outlives the one that it started from.
  const bool lacks_start = settings.train.init_from && !has_start && ancestors.empty();
  const RunModel run =
      new_run_model(settings,
                    lacks_start ? corpus::cached_vocabularies(settings.vocab, texts.train)
                                : make_vocabularies(config, texts.train, options, ancestors),
                    options.runtime);
  if (has_start && ancestors.empty() && begins) copy_starting_weights(config, *run.model);
  freeze_weights(*run.model, settings.train);
  const corpus::EncodedCorpus pairs =
      checked_pairs(config, run.vocabularies, texts, begins, options.runtime.threads).corpus;

  TrainSettings train = settings.train;
  if (train.epochs)
    *train.epochs *= static_cast<double>(all_pairs) / static_cast<double>(texts.train.size);
  RunEstimate estimate{.parameters = run.model->parameter_count(),
                       .updates = planned_updates(pairs, train)};
  if (estimate.updates == 0) return estimate;
  warn_of_idle_settings(settings.train, estimate.updates, pairs);
  warn_of_idle_decoding(settings.decode);
  estimate.is_open_ended = is_open_ended(config);
  if (estimate.is_open_ended)
    estimate.updates = std::llround(static_cast<double>(estimate.updates) / most_usual_lengths);
  const ops::ModeGuard mode(options.runtime.mode());
  estimate.seconds = static_cast<double>(estimate.updates) * time_update(*run.model, pairs, train);
  return estimate;
}

}  // namespace attnlab
