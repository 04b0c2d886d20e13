#include <attnlab/analysis/alignments.h>
#include <attnlab/base/log.h>
#include <attnlab/metrics/alignment.h>
#include <attnlab/metrics/catalogue.h>
#include <attnlab/run/scoring.h>
#include <attnlab/translate/evaluation.h>

namespace attnlab {
namespace {

Alignments align_as_set(const RunModel& run, const corpus::ParallelText& text,
                        const metrics::ScoringOptions& options) {
  if (!options.posterior_links) return align_pairs(run, text);
  return align_pairs(run, text, {.steps = {0.5, 1, 2, 4}});
}

std::string why_no_links(const RunModel& run, const corpus::ParallelText& text) {
  return align_pairs(run, text).empty() ? "the model gives no cross-attention weights"
                                        : "the model's cross-attention has no posterior; "
                                          "evaluate.align_by: weights needs none";
}

}  // namespace

double validation_score(const RunModel& run, const corpus::ParallelText& dev,
                        const std::string& metric, const metrics::ScoringOptions& options) {
  const auto scorer = metrics::make_metric(metric, options);
  if (!metrics::scores_links(metric)) {
    return scorer->corpus_score(translate_to_validate(run, dev), dev.references);
  }
  const Alignments alignments = align_as_set(run, dev, options);
  if (alignments.empty()) {
    throw InputError("train.validate_by is aer, but " + why_no_links(run, dev));
  }
  return scorer->corpus_score(alignments.at(best_choice(alignments, dev.links)), {&dev.links, 1});
}

std::vector<std::string> score_alignment(const RunModel& run, const corpus::ParallelText& text,
                                         const corpus::ParallelText& dev,
                                         const metrics::ScoringOptions& options,
                                         SetScores& scores) {
  const Alignments alignments = align_as_set(run, text, options);
  if (alignments.empty()) {
    log::warn("{}: no AER, since {}", text.name, why_no_links(run, text));
    return {};
  }
  const auto choose = [&] {
    if (dev.links.empty()) return usual_choice(alignments);
    if (&text == &dev) return best_choice(alignments, dev.links);
    return best_choice(align_as_set(run, dev, options), dev.links);
  };
  const AlignmentChoice choice = choose();
  const std::vector<std::string>& links = alignments.at(choice);
  const metrics::Aer aer;
  scores.metrics["aer"] = {aer.corpus_score(links, {&text.links, 1}), aer.signature(1)};
  scores.alignment = choice.flags();
  return links;
}

}  // namespace attnlab
