#include <attnlab/base/hash.h>
#include <attnlab/base/version.h>
#include <attnlab/metrics/forced.h>
#include <attnlab/run/fine_tuning.h>
#include <attnlab/run/forcing.h>
#include <attnlab/text/unicode.h>
#include <attnlab/translate/evaluation.h>
#include <fmt/format.h>

#include <algorithm>

namespace attnlab {
namespace {

std::string hash_of_pieces(const corpus::Vocabulary& vocabulary) {
  Sha256 hash;
  for (int32_t id = 0; id < vocabulary.size(); ++id) hash.update(vocabulary.piece(id)).update("\n");
  return hash.hex().substr(0, 8);
}

corpus::ParallelText with_one_reference(corpus::ParallelText text) {
  for (size_t line = 0; line < text.size(); ++line) {
    std::string& first = text.references.front()[line];
    for (const std::vector<std::string>& file : text.references) {
      if (text::is_blank(first)) first = file[line];
    }
  }
  return text;
}

}  // namespace

ForcedSet force_set(const RunConfig& config, const RunModel& model,
                    const corpus::ParallelText& text) {
  const corpus::ParallelText single = with_one_reference(text);
  const corpus::EncodedCorpus pairs = encode_set(model.vocabularies, model.limits, single);
  const corpus::Vocabulary& vocabulary = *model.vocabularies.target;
  ForcedSet forced{std::vector(text.size(), metrics::ForcedCounts().line()), {}};
  int64_t tokens = 0;
  int64_t unknown = 0;
  force_pairs(model, pairs, [&](std::span<const int64_t> part, const ops::Loss& loss) {
    const Tensor logs = loss.gold_log.to(at::kCPU, at::kDouble);
    const Tensor right = loss.correct.to(at::kCPU, at::kLong);
    int64_t end = 0;
    for (const int64_t pair : part) {
      const auto ids = pairs.target(pair);
      const int64_t start = std::exchange(end, end + std::ssize(ids));
      const std::string& reference = single.targets()[pair];
      if (text::is_blank(reference)) continue;
      tokens += end - start;
      unknown += std::ranges::count(ids, vocabulary.unknown_id());
      forced.lines[pair] =
          metrics::ForcedCounts{-logs.slice(0, start, end).sum().item<double>(), end - start,
                                right.slice(0, start, end).sum().item<int64_t>(),
                                std::ssize(reference)}
              .line();
    }
  });
  // Scores are compared only under equal signatures. An unknown token hides its text's cost.
  const std::string pieces = fmt::format("vocab:{}|tokens:{}", hash_of_pieces(vocabulary), tokens);
  const std::string smoothing = fmt::format("smoothing:{}", smoothing_of_weights(config));
  const std::string release = fmt::format("version:attnlab-{}", version());
  forced.signatures = {
      {"loss", fmt::format("{}|{}|{}", pieces, smoothing, release)},
      {"bits_per_byte", fmt::format("unknown:{}|{}|{}", unknown, smoothing, release)},
      {"accuracy", fmt::format("{}|{}", pieces, release)}};
  return forced;
}

}  // namespace attnlab
