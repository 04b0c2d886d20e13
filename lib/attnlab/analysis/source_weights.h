#pragma once

#include <attnlab/ops/layout.h>
#include <attnlab/translate/run_model.h>

#include <cstdint>
#include <functional>
#include <optional>

// The attention over the source of one forced pair, a few rows at a time.
namespace attnlab {

struct SourceRows {
  int64_t layer = 1;  ///< From 1.
  int64_t first = 0;  ///< The target's position of the first row.
  Tensor weights;     ///< [heads, rows, source], float32 on the CPU.
  /// Likewise, if asked for: the derivative of the target's log-probability by each weight. It is
  /// undefined where the weights that an attention shows are not those that it computed with.
  Tensor slopes = {};
};

struct SourceWatch {
  std::optional<int64_t> layer = {};  ///< By default, each.
  bool slopes = false;
  /// A Transformer's map with more (query, key) pairs than this is never held whole. A slope then
  /// leaves out what a score with a state carries from its rows to the next ones.
  int64_t most_pairs = int64_t{1} << 20U;
};

/// Gives `take` all the rows of each layer that has weights, in order. Both sentences end with the
/// end token.
void watch_source(const RunModel& run, Sentence source, Sentence target, const SourceWatch& watch,
                  const std::function<void(const SourceRows&)>& take);

}  // namespace attnlab
