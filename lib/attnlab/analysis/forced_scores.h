#pragma once

#include <attnlab/translate/run_model.h>

#include <string>
#include <vector>

namespace attnlab {

/// The lines of a file, and its name for messages.
struct NamedLines {
  std::string name;
  std::vector<std::string> lines;
};

/// What a model makes of a translation that it is given.
struct ForcedScore {
  double score = 0;  ///< After the run's length penalty, as search would rank it.
  double log_probability = 0;
  std::vector<std::string> pieces;  ///< With the end token.
  std::vector<float> piece_log_probabilities;
};

/// A score for each pair of lines. Throws InputError for unequal counts, and for a line that is too
/// long to be read whole.
std::vector<ForcedScore> force_translations(const RunModel& run, const NamedLines& sources,
                                            const NamedLines& targets);

}  // namespace attnlab
