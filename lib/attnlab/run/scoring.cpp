#include <attnlab/analysis/alignments.h>
#include <attnlab/metrics/catalogue.h>
#include <attnlab/run/scoring.h>
#include <attnlab/translate/evaluation.h>

namespace attnlab {

double validation_score(const RunModel& run, const corpus::ParallelText& dev,
                        const std::string& metric, const metrics::ScoringOptions& options) {
  const auto scorer = metrics::make_metric(metric, options);
  if (!metrics::scores_links(metric)) {
    return scorer->corpus_score(translate_set(run, dev), dev.references);
  }
  const Alignments alignments = align_pairs(run, dev);
  if (alignments.empty()) {
    throw InputError("train.validate_by is aer, but the model gives no weights over the source");
  }
  return scorer->corpus_score(alignments.at(best_choice(alignments, dev.links)), {&dev.links, 1});
}

}  // namespace attnlab
