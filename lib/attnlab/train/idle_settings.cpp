#include <attnlab/base/counted.h>
#include <attnlab/base/log.h>
#include <attnlab/train/idle_settings.h>

#include <algorithm>
#include <string_view>

namespace attnlab {
namespace {

double total_epochs(const TrainSettings& settings, int64_t total_updates,
                    const corpus::EncodedCorpus& corpus) {
  if (settings.epochs) return *settings.epochs;
  const int64_t batches = corpus::count_batches(corpus, settings.batch, settings.seed, 1).front();
  return static_cast<double>(total_updates) / static_cast<double>(batches);
}

}  // namespace

void warn_of_idle_settings(const TrainSettings& settings, int64_t total_updates,
                           const corpus::EncodedCorpus& corpus) {
  if (settings.schedule.warmup > total_updates) {
    log::warn("training ends after {} updates, inside the warm-up of {}: lower {}", total_updates,
              settings.schedule.warmup, "train.schedule.warmup");
  }
  if (settings.schedule.type == ScheduleSettings::Type::noam && settings.optimizer.rate >= 0.1) {
    log::warn("train.optimizer.lr is {:g}: it is the peak rate itself, not a factor on noam's",
              settings.optimizer.rate);
  }
  const ScheduleSettings& schedule = settings.schedule;
  if (schedule.type == ScheduleSettings::Type::step) {
    const double epochs = total_epochs(settings, total_updates, corpus);
    if (schedule.after_epochs >= epochs) {
      log::warn("training ends after {:.3g} epochs, before the first cut of the rate: lower {}",
                epochs, "train.schedule.after_epochs");
    }
  }
  // The first validation is always a new best, and one at the very end changes nothing.
  const int64_t chances = std::max<int64_t>((total_updates - 1) / settings.validate_every - 1, 0);
  const auto warn_of_patience = [&](std::string_view key, int64_t patience) {
    if (patience <= chances) return;
    log::warn("{} is {}, which cannot run out in {} updates: lower it or train.validate_every", key,
              patience, total_updates);
  };
  if (settings.patience) warn_of_patience("train.patience", *settings.patience);
  if (schedule.type == ScheduleSettings::Type::plateau) {
    warn_of_patience("train.schedule.patience", schedule.patience);
  }
  const int64_t saved = ((total_updates - 1) / settings.checkpoint_every) + 1;
  if (settings.average_last > saved) {
    log::warn("train.average_last is {}, but {} updates leave only {}: lower {}",
              settings.average_last, total_updates, counted(saved, "checkpoint"),
              "train.checkpoint_every");
  }
}

}  // namespace attnlab
