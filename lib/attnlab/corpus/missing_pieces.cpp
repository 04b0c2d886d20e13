#include <attnlab/base/counted.h>
#include <attnlab/base/hash.h>
#include <attnlab/base/log.h>
#include <attnlab/base/utf8.h>
#include <attnlab/corpus/learn_vocabulary.h>
#include <attnlab/corpus/map_pairs.h>
#include <attnlab/corpus/missing_pieces.h>
#include <attnlab/corpus/model_bytes.h>
#include <attnlab/text/unicode.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <utility>

namespace attnlab::corpus {
namespace {

/// Part of the cache's key: raise it when the same vocabulary and text give other pieces.
constexpr int adding_version = 1;
constexpr int searching_threads = 4;  // As in learning a vocabulary.
constexpr size_t pieces_listed = 40;

using Texts = std::vector<std::string>;
using TextCounts = std::map<std::string, int64_t>;
using SharedVocabulary = std::shared_ptr<const Vocabulary>;

/// The training lines that one vocabulary is for.
struct ServedText {
  const TrainingText* train;
  bool sources;
  bool targets;
};

struct Found {
  TextCounts counts;
  int64_t words = 0;  ///< In all of the lines.
};

Found find_in(const ServedText& served, const std::function<Texts(std::string_view)>& find) {
  const auto work = [&](const std::string& source, const std::string& target) {
    Found found;
    for (const std::string* line : {&source, &target}) {
      if (!(line == &source ? served.sources : served.targets)) continue;
      for (const std::string& text : find(*line)) ++found.counts[text];
      found.words += std::ssize(text::words_of(text::tidy_spaces(*line)));
    }
    return found;
  };
  Found all;
  map_pairs(*served.train, "looking for missing pieces", searching_threads, work,
            [&](int64_t /*line*/, const Found& found) {
              for (const auto& [text, count] : found.counts) all.counts[text] += count;
              all.words += found.words;
            });
  return all;
}

std::vector<std::pair<std::string, int64_t>> most_frequent_first(const TextCounts& counts) {
  std::vector<std::pair<std::string, int64_t>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second; });
  return sorted;
}

Texts unknown_characters(const Vocabulary& vocabulary, std::string_view line) {
  Texts characters;
  for (const std::string& unknown : vocabulary.unknown_texts(line)) {
    for (const char32_t character : decode_utf8(unknown)) {
      append_utf8(static_cast<int32_t>(character), characters.emplace_back());
    }
  }
  return characters;
}

/// With the lowest score, a new piece changes the cut of no text that could be spelled before.
SharedVocabulary with_characters(const Vocabulary& vocabulary, const Found& found, PieceType type) {
  const std::vector<float> scores = vocabulary.scores();
  const float lowest = scores.empty() ? 0 : std::ranges::min(scores);
  std::string model = vocabulary.model();
  for (const auto& [character, count] : most_frequent_first(found.counts)) {
    const std::string piece = with_word_marks(character);
    if (!vocabulary.has_piece(piece)) model += piece_bytes(piece, type, lowest);
  }
  return std::make_shared<const Vocabulary>(std::move(model), "the vocabulary");
}

SharedVocabulary with_missing_characters(SharedVocabulary vocabulary, const ServedText& served) {
  // These come first, since what the normaliser would make of them may then not be needed.
  if (served.targets) {
    const Found changed = find_in({served.train, false, true}, [&](std::string_view line) {
      return vocabulary->changed_characters(line);
    });
    vocabulary = with_characters(*vocabulary, changed, PieceType::user_defined);
  }
  const Found unknown =
      find_in(served, [&](std::string_view line) { return unknown_characters(*vocabulary, line); });
  return with_characters(*vocabulary, unknown, PieceType::normal);
}

/// A word's score is the logarithm of its share of the text that the vocabulary was made from.
SharedVocabulary with_missing_words(SharedVocabulary vocabulary, const ServedText& served) {
  const Found unknown =
      find_in(served, [&](std::string_view line) { return vocabulary->unknown_texts(line); });
  const auto words = static_cast<double>(unknown.words);
  double allowed = words;
  for (const float score : vocabulary->scores()) allowed -= words * std::exp(double{score});
  double left = 0;
  for (const auto& [word, count] : unknown.counts) left += static_cast<double>(count);
  // More text of the same kind always holds somewhat more unknown words.
  if (left <= 2 * allowed) return vocabulary;

  std::string model = vocabulary->model();
  for (const auto& [word, count] : most_frequent_first(unknown.counts)) {
    if (left <= allowed) break;
    left -= static_cast<double>(count);
    const std::string piece = with_word_marks(word);
    if (vocabulary->has_piece(piece)) continue;
    // So little that the scores still add up to the first text's share.
    constexpr float negligible_score = -100;
    model += piece_bytes(piece, PieceType::normal, negligible_score);
  }
  return std::make_shared<const Vocabulary>(std::move(model), "the vocabulary");
}

SharedVocabulary completed(const SharedVocabulary& vocabulary, const ServedText& served) {
  return vocabulary->has_whole_words() ? with_missing_words(vocabulary, served)
                                       : with_missing_characters(vocabulary, served);
}

void log_added_pieces(const Vocabulary& before, const Vocabulary& now, std::string_view label) {
  const auto added = static_cast<size_t>(now.size() - before.size());
  if (added == 0) return;
  Texts shown;
  while (shown.size() < std::min(added, pieces_listed)) {
    shown.push_back(now.piece(static_cast<int32_t>(before.size() + std::ssize(shown))));
  }
  log::info("the {} gets {} for the training text: {}{}", label, counted(added, "new piece"),
            fmt::join(shown, " "), added > shown.size() ? " ..." : "");
}

}  // namespace

Vocabularies add_missing_pieces(const Vocabularies& vocabularies, const TrainingText& train) {
  const bool joint = vocabularies.joint();
  const std::string key =
      fmt::format("added {} {} {} {} {}", adding_version, sha256(vocabularies.source->model()),
                  sha256(vocabularies.target->model()), joint, train.hash);
  Vocabularies result = vocabularies_in_cache(key, [&]() -> Vocabularies {
    const SharedVocabulary source = completed(vocabularies.source, {&train, true, joint});
    return {source, joint ? source : completed(vocabularies.target, {&train, false, true})};
  });
  log_added_pieces(*vocabularies.source, *result.source,
                   joint ? "vocabulary" : "source vocabulary");
  if (!joint) log_added_pieces(*vocabularies.target, *result.target, "target vocabulary");
  return result;
}

void require_spellable_targets(const Vocabulary& target, const TrainingText& train,
                               const Location& where) {
  const int64_t stride = 1 + (train.size / 20'000);
  TextCounts lost;
  double lost_count = 0;
  double all_count = 0;
  int64_t seen = 0;
  train.for_each([&](std::string_view /*source*/, std::string_view line) {
    if (seen++ % stride != 0) return;
    all_count += static_cast<double>(decode_utf8(line).size());
    for (const Texts& found : {unknown_characters(target, line), target.changed_characters(line)}) {
      for (const std::string& character : found) ++lost[character];
      lost_count += static_cast<double>(found.size());
    }
  });
  if (lost_count <= (target.has_whole_words() ? 0.5 : 0.01) * all_count) return;
  Texts examples;
  for (const auto& [character, count] : most_frequent_first(lost)) {
    if (examples.size() < 5 && character != " ") examples.push_back(fmt::format("{:?}", character));
  }
  throw InputError(
      where, fmt::format("the vocabulary cannot spell {:.0f}% of the characters in the training "
                         "targets, such as {}; set vocab.missing_pieces to add, which appends "
                         "pieces for them, or to ignore",
                         std::min(100 * lost_count / all_count, 100.0), listed(examples)));
}

}  // namespace attnlab::corpus
