#pragma once

#include <attnlab/run/record.h>

#include <functional>
#include <string>
#include <vector>

// A training is known by what decides its weights: the keys that declare so, and its inputs.
namespace attnlab {

struct TrainingState;

/// Equal for two runs that train alike, however they are evaluated and wherever their text lies.
std::string training_hash(const RunConfig& config, Hashes inputs);

/// The settings of `now` under which the training done under `before` would have gone otherwise, a
/// line each. `progress` says how far it has come, and may have to read a checkpoint.
std::vector<std::string> changed_training(const RunConfig& before, const RunConfig& now,
                                          const std::function<TrainingState()>& progress);

}  // namespace attnlab
