#pragma once

#include <attnlab/corpus/parallel_text.h>
#include <attnlab/corpus/settings.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace attnlab::corpus {

/// The training pairs, as read. They may be too many to hold, so each use goes through them anew.
struct TrainingText {
  std::string name;        ///< For messages: the source's file, or the generated part.
  int64_t first_line = 1;  ///< The line of pair 0 in that file.
  int64_t size = 0;
  std::string hash;  ///< SHA-256 of the text, whatever its paths, encoding or compression.

  /// Gives each pair in order. Throws InputError if the text no longer has its hash.
  std::function<void(const TakePair&)> for_each;

  /// The first thousand targets, which tell how a model will write. Empty but from `open_train`.
  std::vector<std::string> first_targets = {};
};

/// Downloads the text if need be, and checks and hashes it. The hash of a large corpus is cached,
/// for as long as its files' sizes, times and inodes stay as they are. Only a pipe's text is kept
/// in memory.
TrainingText open_train(const DataSettings& data);

/// The pairs that `data.hold_out` takes from the training files. The hash is left empty.
ParallelText held_out_pairs(const DataSettings& data);

/// Each source of `text` with its first reference.
TrainingText as_training_text(ParallelText text);

}  // namespace attnlab::corpus
