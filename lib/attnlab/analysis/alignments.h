#pragma once

#include <attnlab/corpus/parallel_text.h>
#include <attnlab/translate/run_model.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

// Word links from the attention over the source, by the methods in docs/alignment.md.
namespace attnlab {

/// Which weights are read.
struct AlignmentChoice {
  int64_t layer = 1;  ///< From 1.
  /// Those of the step at which a piece is the decoder's input, not its output (Chen et al., 2020).
  bool shift = false;
  double step = 0;  ///< Above 0, the weights take such a step towards their posterior.

  auto operator<=>(const AlignmentChoice&) const = default;

  /// As the flags of `attnlab align`.
  std::string flags() const;

  /// The reverse of `flags`.
  static AlignmentChoice from_flags(const std::string& flags);
};

/// A `text::links_line` for each pair.
using Alignments = std::map<AlignmentChoice, std::vector<std::string>>;

struct AlignmentOptions {
  std::vector<int64_t> heads = {};  ///< From 1. They are averaged; if none is named, all are.
  std::vector<double> steps = {};   ///< If there are none, the weights are read, with both shifts.
  std::optional<int64_t> layer = {};  ///< From 1; by default, each.
};

/// Under every choice; empty if the model gives no weights over the source. A line over the model's
/// limit is an InputError.
Alignments align_pairs(const RunModel& run, const corpus::ParallelText& text,
                       const AlignmentOptions& options = {});

/// The last layer but one, without the shift; of several steps, 1.
AlignmentChoice usual_choice(const Alignments& alignments);

/// The one with the lowest AER against `gold`.
AlignmentChoice best_choice(const Alignments& alignments, const std::vector<std::string>& gold);

}  // namespace attnlab
