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
  for (const std::string& doubt : metrics::output_warnings(hypotheses, text.references, options)) {
    log::warn("{}", about(text, doubt));
  }
  const auto measure = [&](const std::string& name) {
    const auto metric = metrics::make_metric(name, options);
    return MetricScore{metric->corpus_score(hypotheses, text.references),
                       metric->signature(text.references.size())};
  };
  const MetricScore bleu = measure("bleu");
  const MetricScore chrf = measure("chrf");
  SetScores scores{bleu.value, chrf.value, bleu.signature, chrf.signature};
  for (const std::string& name : options.metrics) {
    if (name == "bleu" || name == "chrf" || metrics::scores_links(name)) continue;
    scores.others[name] = measure(name);
  }
  return scores;
}

std::map<std::string, MetricScore> every_score(const SetScores& scores) {
  std::map<std::string, MetricScore> all = scores.others;
  all["bleu"] = {scores.bleu, scores.bleu_signature};
  all["chrf"] = {scores.chrf, scores.chrf_signature};
  return all;
}

std::string scores_line(const SetScores& scores, std::span<const std::string> metrics) {
  const std::map<std::string, MetricScore> all = every_score(scores);
  std::vector<std::string> parts;
  for (const std::string& name : metrics) {
    if (!all.contains(name)) continue;
    parts.push_back(
        fmt::format("{} {:.2f}", metrics::make_metric(name)->name(), all.at(name).value));
  }
  return parts.empty() ? fmt::format("BLEU {:.2f}, chrF {:.2f}", scores.bleu, scores.chrf)
                       : fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace attnlab
