#include <attnlab/base/log.h>
#include <attnlab/metrics/catalogue.h>
#include <attnlab/metrics/warnings.h>
#include <attnlab/translate/scores.h>
#include <fmt/ranges.h>

namespace attnlab {
namespace {

/// A set goes by its source's file, which is not the one that a doubt is about.
std::string about(const corpus::ParallelText& text, const std::string& doubt) {
  return fmt::format("in scoring translations of {}: {}", text.name, doubt);
}

}  // namespace

void doubt_references(const corpus::ParallelText& text, const metrics::ScoringOptions& options) {
  for (const std::string& doubt : metrics::reference_warnings(text.references, options)) {
    log::once(log::Level::warning, about(text, doubt));
  }
}

SetScores score_set(std::span<const std::string> hypotheses, const corpus::ParallelText& text,
                    const metrics::ScoringOptions& options) {
  doubt_references(text, options);
  // A model's odd output is its own fault, which the score is right to show.
  for (const auto mismatch : {metrics::case_mismatch, metrics::word_mismatch}) {
    const auto doubt = mismatch(hypotheses, text.references, options);
    if (doubt) log::warn("{}", about(text, *doubt));
  }
  SetScores scores;
  for (const std::string& name : options.metrics) {
    if (metrics::scores_links(name)) continue;
    const auto metric = metrics::make_metric(name, options);
    scores.metrics[name] = {metric->corpus_score(hypotheses, text.references),
                            metric->signature(text.references)};
  }
  return scores;
}

std::string scores_line(const SetScores& scores, std::span<const std::string> metrics) {
  std::vector<std::string> parts;
  for (const std::string& name : metrics) {
    if (!scores.metrics.contains(name)) continue;
    parts.push_back(fmt::format("{} {:.2f}", metrics::make_metric(name)->name(),
                                scores.metrics.at(name).value));
  }
  return parts.empty() ? "no score in the metrics that were asked for"
                       : fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace attnlab
