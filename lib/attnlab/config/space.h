#pragma once

#include <attnlab/config/node.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

// The settings among which a study's `tune` chooses.
namespace attnlab::config {

inline constexpr size_t most_trials = 1000;

/// The values that one key may take.
struct Axis {
  enum class Kind : uint8_t { list, linear, log };

  Kind kind = Kind::list;
  std::string key;           ///< Dotted.
  std::vector<Node> values;  ///< A list's values, or a range's two ends.
  bool whole = false;        ///< Whether a range gives only whole numbers.
};

using Space = std::vector<Axis>;

/// From a map of dotted keys to `[a, b, ...]`, `{log: [a, b]}` or `{linear: [a, b]}`.
Space read_space(const Node& map);

/// Each trial as a map with a value for each dotted key, and no two alike. Without a `count` they
/// are all the combinations of lists. With one they follow a scrambled Sobol sequence, so more
/// trials begin with the same ones; there are fewer only if the space runs out.
std::vector<Node> draw_trials(const Space& space, std::optional<size_t> count, uint64_t seed);

struct TrialScore {
  double value = 0;
  double loss = 0;  ///< It breaks ties: cheap trials may all score 0, and good ones 100.
};

/// The first of the best scores. A trial that diverged has none.
std::optional<size_t> best_trial(std::span<const std::optional<TrialScore>> scores,
                                 bool lower_is_better);

/// The numeric keys in which no trial went beyond the winner, on a side that is not 0.
std::vector<std::string> keys_at_edge(std::span<const Node> trials, size_t winner);

}  // namespace attnlab::config
