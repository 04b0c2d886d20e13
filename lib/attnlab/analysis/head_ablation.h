#pragma once

#include <attnlab/corpus/parallel_text.h>
#include <attnlab/metrics/metric.h>
#include <attnlab/translate/run_model.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace attnlab {

struct Quality {
  double loss = 0;
  std::optional<double> score = {};  ///< By `HeadAblation::metric`.
};

struct AblatedHead {
  std::string site;
  int64_t layer = 1;  ///< From 1, as is the head.
  int64_t head = 1;
  /// In nats, in the whole model: the mean over the queries that give some key a weight, of the
  /// weights' sizes scaled to add up to 1.
  double entropy = 0;
  double row_sum = 1;   ///< The mean over all queries.
  double negative = 0;  ///< The share of the weights' total size that is below 0.
  Quality masked = {};
};

struct HeadAblation {
  Quality whole;
  std::vector<AblatedHead> heads;
  std::string metric = "bleu";  ///< The first of those asked for that scores translations.
};

/// Masks each head in turn, and measures the model on `text`. With `scoring`, that translates the
/// text once for each head. Throws InputError if the model has no heads.
HeadAblation ablate_heads(const RunModel& run, const corpus::ParallelText& text,
                          const std::optional<metrics::ScoringOptions>& scoring);

}  // namespace attnlab
