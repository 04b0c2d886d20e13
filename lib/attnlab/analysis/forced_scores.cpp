#include <attnlab/analysis/forced_scores.h>
#include <attnlab/search/beam_search.h>
#include <attnlab/text/lines.h>
#include <attnlab/translate/evaluation.h>
#include <fmt/format.h>

#include <numeric>

namespace attnlab {

std::vector<ForcedScore> force_translations(const RunModel& run, const NamedLines& sources,
                                            const NamedLines& targets) {
  text::require_equal_counts(sources.name, sources.lines.size(), targets.name,
                             targets.lines.size());
  const int64_t longest = run.limits.sentence;
  const auto whole = [&](std::vector<int32_t> ids, const NamedLines& file, size_t line) {
    if (std::ssize(ids) <= longest) return ids;
    throw InputError(
        {file.name, static_cast<int64_t>(line) + 1},
        fmt::format("the line has over {} pieces, the most that can be scored", longest - 1));
  };
  corpus::EncodedCorpus pairs;
  for (size_t line = 0; line < sources.lines.size(); ++line) {
    pairs.add(whole(run.vocabularies.encode_source(sources.lines[line], longest), sources, line),
              whole(run.vocabularies.target->encode(targets.lines[line], longest), targets, line));
  }

  std::vector<ForcedScore> scores(sources.lines.size());
  if (scores.empty()) return scores;
  force_pairs(run, pairs, [&](std::span<const int64_t> batch, const ops::Loss& loss) {
    const Tensor gold_log = loss.gold_log.to(at::kCPU, at::kFloat).contiguous();
    const auto* next = gold_log.const_data_ptr<float>();
    for (const int64_t pair : batch) {
      const int64_t length = std::ssize(pairs.target(pair));
      const double sum = std::accumulate(next, next + length, 0.0);
      scores[pair] = {.score = sum / run.decode->length_penalty(length),
                      .log_probability = sum,
                      .pieces = pieces_of(*run.vocabularies.target, pairs.target(pair)),
                      .piece_log_probabilities = {next, next + length}};
      next += length;
    }
  });
  return scores;
}

}  // namespace attnlab
