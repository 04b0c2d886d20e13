#pragma once

#include <attnlab/setup/run_config.h>

#include <functional>
#include <string>
#include <vector>

// A run's identity is what decides its weights.
namespace attnlab {

struct TrainingState;

/// Equal for two configs that train alike, however they are evaluated.
std::string training_key(const RunConfig& config);

/// `now`, but where it leaves `clamp_centre` open, with that of the run that `before` started: the
/// default has changed since the first release. `kept` gets a line for each value that it takes.
RunConfig with_centre_as_started(const RunConfig& before, const RunConfig& now,
                                 std::vector<std::string>* kept = nullptr);

/// How far a folder's training has come. It may have to read a checkpoint.
using ReadProgress = std::function<TrainingState()>;

/// The settings of `now` under which the training done under `before` would have gone otherwise, a
/// line each. Text is left out, since it is compared by its hash.
std::vector<std::string> changed_training(const RunConfig& before, const RunConfig& now,
                                          const ReadProgress& progress);

}  // namespace attnlab
