#include <ATen/ATen.h>
#include <attnlab/analysis/alignments.h>
#include <attnlab/analysis/probes.h>
#include <attnlab/base/counted.h>
#include <attnlab/base/log.h>
#include <attnlab/metrics/alignment.h>
#include <attnlab/models/model.h>
#include <attnlab/text/unicode.h>

#include <algorithm>

namespace attnlab {
namespace {

struct WordPieces {
  std::vector<int32_t> ids;    ///< With any prefix, and the end token.
  std::vector<int64_t> words;  ///< The word of each of the others.

  size_t first() const { return ids.size() - 1 - words.size(); }
};

WordPieces encode_by_word(const corpus::Vocabulary& vocabulary, const std::string& line,
                          int64_t longest, const Location& where,
                          const std::vector<int32_t>& prefix = {}) {
  WordPieces pieces{prefix, {}};
  int64_t number = 0;
  for (const std::string_view word : text::words_of(line)) {
    const std::vector<int32_t> ids = vocabulary.encode(word, longest);
    if (std::ssize(pieces.ids) + std::ssize(ids) > longest) {
      log::once(log::Level::warning,
                fmt::format("{}: the line has over {} pieces; only its first {} words are aligned",
                            where.str(), longest - 1, number));
      break;
    }
    pieces.ids.insert(pieces.ids.end(), ids.begin(), ids.end() - 1);
    pieces.words.resize(pieces.ids.size() - prefix.size(), number++);
  }
  pieces.ids.push_back(vocabulary.end_id());
  return pieces;
}

/// [heads, queries, keys] -> [queries, keys]
Tensor mean_of_heads(const Tensor& weights, std::span<const int64_t> heads) {
  if (heads.empty()) return weights.mean(0);
  std::vector<Tensor> chosen;
  for (const int64_t head : heads) {
    if (head > weights.size(0)) {
      throw InputError(fmt::format("there is no head {}: the attention over the source has {}",
                                   head, counted(weights.size(0), "head")));
    }
    chosen.push_back(weights[head - 1]);
  }
  return at::stack(chosen).mean(0);
}

text::Links strongest_links(const Tensor& weights, const WordPieces& source,
                            const WordPieces& target, bool shift) {
  text::Links links;
  for (size_t piece = 0; piece < target.words.size() && !source.words.empty(); ++piece) {
    const float* const row = weights.const_data_ptr<float>() +
                             ((piece + (shift ? 1 : 0)) * source.ids.size()) + source.first();
    const float* const best = std::max_element(row, row + source.words.size());
    // A sparse normalizer or a window may leave all the weight to the end token.
    if (*best > 0) links[{source.words[best - row], target.words[piece]}] = text::Certainty::sure;
  }
  return links;
}

}  // namespace

std::string AlignmentChoice::flags() const {
  return fmt::format("--layer {}{}", layer, shift ? " --shift" : "");
}

Alignments align_pairs(const RunModel& run, const corpus::ParallelText& text,
                       std::span<const int64_t> heads) {
  Alignments alignments;
  for (size_t pair = 0; pair < text.size(); ++pair) {
    const Location where{text.name, text.first_line + static_cast<int64_t>(pair)};
    const int64_t longest = run.limits.sentence;
    const WordPieces source = encode_by_word(*run.vocabularies.source, text.sources[pair], longest,
                                             where, run.vocabularies.prefix);
    const WordPieces target =
        encode_by_word(*run.vocabularies.target, text.targets()[pair], longest, where);
    for (const WatchedAttention& watched : watch_attentions(run, source.ids, target.ids)) {
      if (watched.site != site_name(Site::source)) continue;
      const Tensor weights = mean_of_heads(watched.weights, heads).contiguous();
      for (const bool shift : {false, true}) {
        alignments[{watched.layer, shift}].push_back(
            text::links_line(strongest_links(weights, source, target, shift)));
      }
    }
  }
  return alignments;
}

AlignmentChoice usual_choice(const Alignments& alignments) {
  // Each layer is there twice.
  return std::prev(alignments.end(), std::min<int64_t>(4, std::ssize(alignments)))->first;
}

AlignmentChoice best_choice(const Alignments& alignments, const std::vector<std::string>& gold) {
  const auto error = [&](const auto& entry) {
    return metrics::Aer().corpus_score(entry.second, {&gold, 1});
  };
  return std::ranges::min_element(alignments, {}, error)->first;
}

}  // namespace attnlab
