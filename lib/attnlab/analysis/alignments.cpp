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

/// Each piece of the target takes the source's piece with the largest weight, the end token left
/// out. Two words are linked if any of their pieces are (Garg et al., 2019).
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

/// [words, pieces]: 1 where a piece is of a word.
Tensor membership(const WordPieces& pieces) {
  Tensor members = at::zeros({pieces.words.back() + 1, std::ssize(pieces.ids)}, at::kDouble);
  auto cells = members.accessor<double, 2>();
  for (size_t piece = 0; piece < pieces.words.size(); ++piece) {
    cells[pieces.words[piece]][static_cast<int64_t>(pieces.first() + piece)] = 1;
  }
  return members;
}

/// Bayes' rule to first order: a slope tells how much likelier the target is if a query looks at
/// that key. A key that has no weight gets none.
Tensor posterior_of(const WatchedAttention& watched, double step) {
  const Tensor weights = watched.weights.to(at::kDouble).clamp_min(0);
  return at::softmax(weights.log() + step * watched.slopes, -1).nan_to_num(0);
}

/// Links two words if each is the other's likeliest.
text::Links mutual_links(const Tensor& posterior, const WordPieces& source,
                         const WordPieces& target) {
  if (source.words.empty() || target.words.empty()) return {};
  const Tensor rows = membership(target);
  // [target words, source words]
  const Tensor given =
      (rows / rows.sum(1, true).clamp_min(1)).mm(posterior).mm(membership(source).t());
  // Times its share of what that source word gets, so that none draws every target word.
  const Tensor both = (given * given / given.sum(0, true)).nan_to_num(0);
  const auto [best, sources] = both.max(1);
  const Tensor targets = both.argmax(0);
  text::Links links;
  for (int64_t word = 0; word < both.size(0); ++word) {
    const auto chosen = sources[word].item<int64_t>();
    if (best[word].item<double>() > 0 && targets[chosen].item<int64_t>() == word) {
      links[{chosen, word}] = text::Certainty::sure;
    }
  }
  return links;
}

void add_links(const WatchedAttention& watched, const WordPieces& source, const WordPieces& target,
               const AlignmentOptions& options, Alignments& alignments) {
  if (options.steps.empty()) {
    const Tensor weights = mean_of_heads(watched.weights, options.heads).contiguous();
    for (const bool shift : {false, true}) {
      alignments[{watched.layer, shift}].push_back(
          text::links_line(strongest_links(weights, source, target, shift)));
    }
  } else if (watched.slopes.defined()) {
    for (const double step : options.steps) {
      const Tensor posterior = mean_of_heads(posterior_of(watched, step), options.heads);
      alignments[{watched.layer, false, step}].push_back(
          text::links_line(mutual_links(posterior, source, target)));
    }
  } else {
    log::once(
        log::Level::warning,
        fmt::format("layer {} has no posterior: no gradient reaches the weights that it shows",
                    watched.layer));
  }
}

}  // namespace

std::string AlignmentChoice::flags() const {
  if (step > 0) return fmt::format("--layer {} --posterior {}", layer, step);
  return fmt::format("--layer {}{}", layer, shift ? " --shift" : "");
}

Alignments align_pairs(const RunModel& run, const corpus::ParallelText& text,
                       const AlignmentOptions& options) {
  const Slopes slopes = options.steps.empty() ? Slopes::no : Slopes::yes;
  Alignments alignments;
  for (size_t pair = 0; pair < text.size() - text.unlinked; ++pair) {
    const Location where{text.name, text.first_line + static_cast<int64_t>(pair)};
    const int64_t longest = run.limits.sentence;
    const WordPieces source = encode_by_word(*run.vocabularies.source, text.sources[pair], longest,
                                             where, run.vocabularies.prefix);
    const WordPieces target =
        encode_by_word(*run.vocabularies.target, text.targets()[pair], longest, where);
    for (const WatchedAttention& watched : watch_attentions(run, source.ids, target.ids, slopes)) {
      if (watched.site == site_name(Site::source))
        add_links(watched, source, target, options, alignments);
    }
  }
  for (auto& entry : alignments) entry.second.resize(text.size());
  return alignments;
}

AlignmentChoice usual_choice(const Alignments& alignments) {
  const auto top = alignments.lower_bound({alignments.rbegin()->first.layer});
  const int64_t layer = (top == alignments.begin() ? top : std::prev(top))->first.layer;
  const AlignmentChoice whole_step{layer, false, 1};
  return alignments.contains(whole_step) ? whole_step : alignments.lower_bound({layer})->first;
}

AlignmentChoice best_choice(const Alignments& alignments, const std::vector<std::string>& gold) {
  const auto error = [&](const auto& entry) {
    return metrics::Aer().corpus_score(entry.second, {&gold, 1});
  };
  return std::ranges::min_element(alignments, {}, error)->first;
}

}  // namespace attnlab
