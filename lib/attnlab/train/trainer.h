#pragma once

#include <attnlab/corpus/encoded_corpus.h>
#include <attnlab/models/model.h>
#include <attnlab/train/settings.h>
#include <attnlab/train/state.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>

namespace attnlab {

class RankTeam;

struct TrainingFiles {
  std::filesystem::path checkpoints;
  std::filesystem::path metrics;
  std::filesystem::path model;  ///< The best weights so far, and at the end the final ones.
};

/// By update: a training loss above which a trial has no hope.
using LossCeiling = std::map<int64_t, double>;

/// A trial has fallen too far behind a better one.
class Hopeless : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct TrainingJob {
  TrainSettings settings;
  TrainingFiles files;
  /// Measures the model as it is now, with BLEU if the settings validate by it.
  std::function<Validation()> validate;
  std::string label = "training";  ///< Of the progress bar.
  RankTeam* team = nullptr;        ///< The other ranks, once briefed.
  std::string run{};               ///< What its checkpoints are marked with.
  LossCeiling ceiling{};
};

/// Trains a newly initialised model, from the job's newest checkpoint if there is one, under the
/// caller's ops::Mode. It leaves the final weights in the model and in their file.
///
/// Throws Diverged, Hopeless, or Interrupted after a signal.
TrainingState train_model(Model& model, const corpus::EncodedCorpus& corpus,
                          const TrainingJob& job);

bool has_full_length(const TrainSettings& settings, const TrainingState& state);

/// Whether patience has run out before the end.
bool stops_early(const TrainSettings& settings, const TrainingState& state);

/// The updates of a run that does not stop early. It is exact where the schedule depends on it;
/// otherwise every epoch is taken to have as many batches as the first.
int64_t planned_updates(const corpus::EncodedCorpus& corpus, const TrainSettings& settings);

/// The seconds that one update takes, timed on a few real ones that leave the weights as they are.
/// Where they would be slow, it times parts of one.
double time_update(Model& model, const corpus::EncodedCorpus& corpus,
                   const TrainSettings& settings);

}  // namespace attnlab
