#include <attnlab/analysis/forced_scores.h>
#include <attnlab/search/beam_search.h>
#include <attnlab/text/lines.h>
#include <attnlab/translate/evaluation.h>
#include <attnlab/translate/reading.h>

#include <numeric>

namespace attnlab {

std::vector<ForcedScore> force_translations(const RunModel& run, const NamedLines& sources,
                                            const NamedLines& targets) {
  text::require_equal_counts(sources.name, sources.lines.size(), targets.name,
                             targets.lines.size());
  require_known(run, *run.vocabularies.source, sources.name, sources.lines);
  require_known(run, *run.vocabularies.target, targets.name, targets.lines);
  corpus::EncodedCorpus pairs;
  std::vector<ForcedScore> scores(sources.lines.size());
  for (int64_t line = 0; line < std::ssize(scores); ++line) {
    const corpus::EncodedSource source =
        read_source(run.vocabularies, run.limits, sources.lines[line], {sources.name, line + 1});
    pairs.add(source.ids, read_target(run.vocabularies, run.limits, source, targets.lines[line],
                                      {targets.name, line + 1}));
    scores[line].pieces = source.unknowns.pieces(pairs.target(line));
  }
  if (scores.empty()) return scores;
  force_pairs(run, pairs, [&](std::span<const int64_t> batch, const ops::Loss& loss) {
    const Tensor gold_log = loss.gold_log.to(at::kCPU, at::kFloat).contiguous();
    const auto* next = gold_log.const_data_ptr<float>();
    for (const int64_t pair : batch) {
      const int64_t length = std::ssize(pairs.target(pair));
      const double sum = std::accumulate(next, next + length, 0.0);
      scores[pair] = {.score = sum / run.decode->length_penalty(length),
                      .log_probability = sum,
                      .pieces = std::move(scores[pair].pieces),
                      .piece_log_probabilities = {next, next + length}};
      next += length;
    }
  });
  return scores;
}

}  // namespace attnlab
