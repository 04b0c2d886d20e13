#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace attnlab {

/// A model's measures on the dev set.
struct Validation {
  double loss = 0;  ///< Per token, never smoothed.
  double accuracy = 0;
  std::optional<double> score{};  ///< By the metric that `validate_by` names.
  std::string metric{};           ///< That name, which the trainer fills in.
};

/// The updates since the last row of metrics.jsonl.
struct RecentUpdates {
  double loss = 0;
  int64_t target_tokens = 0;
  double seconds = 0;
  double rate = 0;  ///< Of the last of them, as is the norm.
  double gradient_norm = 0;
};

/// Where training stands. With the weights and the optimizer's state, it is all that resuming
/// needs: batches and dropout are derived from the seed and these counts.
struct TrainingState {
  int64_t update = 0;
  int64_t epoch = 0;       ///< Whole epochs done.
  int64_t next_batch = 0;  ///< In the epoch under way.
  double epochs_done = 0;  ///< With the fraction of that one.
  double seconds = 0;      ///< Spent in updates.
  int64_t target_tokens = 0;

  int64_t best_update = 0;  ///< 0 before the first validation.
  double best_merit = 0;    ///< The score, or minus the loss or error rate.
  double best_loss = 0;
  int64_t validations_since_best = 0;
  double counted_merit = 0;  ///< Of the last new best that renewed the patience, as is the loss.
  double counted_loss = 0;
  int64_t longest_wait = 0;  ///< The most of those after which training went on.
  int64_t plateau_cuts = 0;
  bool owes_validation = false;  ///< A checkpoint is saved before its update's validation.

  RecentUpdates recent;
  uint64_t metrics_bytes = 0;  ///< How much of metrics.jsonl had been written.
  std::string run{};           ///< Tells one run's checkpoints from another's; may be empty.
};

}  // namespace attnlab
