#pragma once

#include <attnlab/run/record.h>

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

// A training is known by what decides its weights: the keys that declare so, and its inputs.
namespace attnlab {

struct TrainingState;

/// Equal for two runs that train alike, however they are evaluated and wherever their text lies.
std::string training_hash(const RunConfig& config, Hashes inputs);

/// Of the keys that follow the data and bear on the weights.
struct RecipeValues {
  std::map<std::string, std::string> values = {};  ///< As YAML, unless the key is unset.
  std::set<std::string> given = {};                ///< Those that the user has set.

  bool is_declared = false;  ///< Whether nothing was chosen, as in a run of an earlier format.

  /// Whether a training with this recipe is the one that `wanted` asks for. A key that is given
  /// changes what is chosen for the others, so it is not enough that the given values agree.
  bool serves(const RecipeValues& wanted) const;
};

RecipeValues recipe_values(const RunConfig& config);

/// The `training_hash` of all but those keys, which needs no data.
std::string hash_without_recipe(RunConfig config, Hashes inputs);

/// The settings of `now` under which the training done under `before` would have gone otherwise, a
/// line each. `progress` says how far it has come, and may have to read a checkpoint.
std::vector<std::string> changed_training(const RunConfig& before, const RunConfig& now,
                                          const std::function<TrainingState()>& progress);

}  // namespace attnlab
