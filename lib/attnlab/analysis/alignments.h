#pragma once

#include <attnlab/corpus/parallel_text.h>
#include <attnlab/translate/run_model.h>

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

// Word links from the attention over the source. Each piece of a target is linked to the source's
// piece with the largest weight, the end token left out; two words are linked if any of their
// pieces are (Garg et al., 2019).
namespace attnlab {

/// Which weights are read.
struct AlignmentChoice {
  int64_t layer = 1;  ///< From 1.
  /// Those of the step at which a piece is the decoder's input, not its output (Chen et al., 2020).
  bool shift = false;

  auto operator<=>(const AlignmentChoice&) const = default;

  /// As the flags of `attnlab align`.
  std::string flags() const;
};

/// A `text::links_line` for each pair.
using Alignments = std::map<AlignmentChoice, std::vector<std::string>>;

/// Under every choice; empty if the model gives no weights over the source. `heads`, from 1, are
/// averaged; if none is named, all are. A line over the model's limit is cut, with a warning.
Alignments align_pairs(const RunModel& run, const corpus::ParallelText& text,
                       std::span<const int64_t> heads = {});

/// The last layer but one, without the shift.
AlignmentChoice usual_choice(const Alignments& alignments);

/// The one with the lowest AER against `gold`.
AlignmentChoice best_choice(const Alignments& alignments, const std::vector<std::string>& gold);

}  // namespace attnlab
