#pragma once

#include <attnlab/train/settings.h>
#include <attnlab/train/state.h>
#include <attnlab/weights/safetensors.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace attnlab {

/// All that training resumes from. It is one file, so any one that is intact will do.
struct Checkpoint {
  TrainingState state;
  NamedTensors weights;
  NamedTensors optimizer;
  NamedTensors best;  ///< The best validation's weights; empty unless they may become the model.
  NamedTensors average = {};  ///< As `RunningAverage::state`.
};

/// A folder of checkpoints.
class Checkpoints {
 public:
  /// A checkpoint of another `run` counts as damaged.
  Checkpoints(std::filesystem::path folder, const TrainSettings& settings, std::string run = {});

  std::filesystem::path file(int64_t update) const;

  /// The update of the newest one, whether or not it is intact; 0 if there is none.
  static int64_t last_update(const std::filesystem::path& folder);

  /// Saves, then deletes all but this one, the one before it and those that an average needs.
  void save(const Checkpoint& checkpoint) const;

  /// The newest intact checkpoint. Each damaged one on the way is named, and goes to earlier/
  /// beside the folder. One that cannot be read may be intact, so that throws.
  std::optional<Checkpoint> newest() const;

  /// That checkpoint's state. It leaves damaged ones where they are.
  std::optional<TrainingState> newest_state() const;

  /// The mean of `weights`, as they are after `update`, and the checkpoints before them.
  NamedTensors average(const NamedTensors& weights, int64_t update) const;

 private:
  /// The updates that have a checkpoint, newest first.
  std::vector<int64_t> list() const;

  /// The last `count` of them before `update` that `checkpoint_every` called for. An interruption
  /// leaves others, which must not change the result.
  std::vector<int64_t> scheduled_before(int64_t update, int64_t count) const;

  std::optional<Checkpoint> load(int64_t update) const;

  std::filesystem::path folder_;
  std::string run_;
  int64_t every_;
  int64_t earlier_in_average_;  ///< How many checkpoints are averaged with the last weights.
};

}  // namespace attnlab
