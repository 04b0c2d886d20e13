#pragma once

#include <attnlab/analysis/forced_scores.h>
#include <attnlab/weights/safetensors.h>

#include <optional>
#include <string>
#include <vector>

namespace attnlab {

struct MapFile {
  /// "<line>.<site>.<layer>", both counted from 1, is [heads, queries, keys]. The metadata's
  /// "sentences" is a JSON list of each line's text and pieces.
  TensorFile contents;
  std::vector<std::string> targets;  ///< For each line; empty for a blank one, which has no maps.
};

/// Every map of every source, as `map_attention` gives them. Throws InputError, with the line, for
/// a sentence that the model cannot read, and if the maps would be too large for one file.
MapFile map_sentences(const RunModel& run, const NamedLines& sources,
                      const std::optional<NamedLines>& targets);

}  // namespace attnlab
