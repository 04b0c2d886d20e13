#pragma once

#include <attnlab/run/identity.h>
#include <attnlab/run/inspection.h>

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

// What a study has to do. A training is known by its `hash_without_recipe` and its recipe,
// wherever it lies.
namespace attnlab {

/// What a record somewhere in the study's folder tells.
struct StoredTraining {
  enum class Stage : uint8_t {
    nothing,  ///< No update was saved.
    begun,
    scored,  ///< It has ended, and its weights are gone.
    trained,
  };

  std::string dir;  ///< Relative to the study's folder.
  std::string hash;
  Stage stage = Stage::nothing;
  int64_t updates = 0;  ///< In its last checkpoint.
  int64_t round = 0;    ///< How often the study had seen `--redo` when it began.
  bool diverged = false;
  /// The keys whose defaults have changed since, and the hash under today's. It stands for that
  /// training too, unless a run sets one of them.
  std::set<std::string> kept = {};
  std::string todays_hash = {};
  RecipeValues recipe = {};
};

struct WantedRun {
  std::string dir;
  std::string hash;
  Standing standing = Standing::empty;  ///< Of its own folder.
  bool is_trial = false;
  bool is_superseded = false;        ///< Whether it is stale only by what the study itself chooses.
  int64_t least_round = 0;           ///< It takes no training from before its last `--redo`.
  std::set<std::string> given = {};  ///< The keys that it does not leave at their defaults.
  std::set<std::string> unfit = {};  ///< Folders that have turned out not to serve it.
  bool is_parent = false;            ///< Whether another run starts from its weights.
  RecipeValues recipe = {};
};

enum class Action : uint8_t {
  keep,
  evaluate,
  take,    ///< Copy the training in `source`, and do what it lacks.
  follow,  ///< Likewise, once the wanted run in `source` is finished.
  resume,
  train,
  concede,    ///< A trial that has diverged, in `source`, has lost.
  set_aside,  ///< Its folder is stale, at no cost in updates or by the study's own choice.
              ///< Move it away, and plan again.
  refuse,     ///< Its folder is stale, and is left as it is.
};

struct Step {
  Action action = Action::keep;
  std::string source = {};

  bool operator==(const Step&) const = default;
};

bool is_training_of(const StoredTraining& stored, const WantedRun& wanted);

/// A step for each wanted run, such that no update is made twice. It reads nothing but its
/// arguments.
std::vector<Step> plan_work(std::span<const StoredTraining> stored,
                            std::span<const WantedRun> wanted);

}  // namespace attnlab
