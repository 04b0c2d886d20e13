#include <attnlab/base/utf8.h>
#include <attnlab/corpus/inspection.h>
#include <attnlab/corpus/map_pairs.h>
#include <attnlab/corpus/training_pairs.h>
#include <attnlab/text/unicode.h>

#include <algorithm>
#include <functional>
#include <sstream>
#include <unordered_set>

namespace attnlab::corpus {
namespace {

/// What can be seen in a pair by itself.
struct Examined {
  std::vector<Finding> findings;
  std::array<int64_t, 2> pieces{};
  std::vector<std::string> lost_words;
  size_t source_hash = 0;
  size_t pair_hash = 0;
};

/// Read as Latin-1, an accented letter of UTF-8 becomes Ã and a sign, and a dash or a curly quote
/// starts with â€.
bool is_garbled(std::string_view line) {
  for (int32_t previous = 0; !line.empty();) {
    const int32_t character = take_code_point(line);
    const bool misread = (previous == 0xC3 && character >= 0xA1 && character <= 0xBF) ||
                         (previous == 0xE2 && character == 0x20AC);
    if (character == 0xFFFD || misread) return true;
    previous = character;
  }
  return false;
}

/// Adds the words of `text` that come back changed, and returns whether the text does.
bool note_loss(const Vocabulary& vocabulary, std::span<const int32_t> ids, const std::string& text,
               std::vector<std::string>& lost_words) {
  if (ids.size() == 1 || vocabulary.decode(ids) == text) return false;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (vocabulary.decode(vocabulary.encode(word)) != word) lost_words.push_back(word);
  }
  return true;
}

Examined examine(const std::string& source, const std::string& target,
                 const Vocabularies& vocabularies, int64_t max_length) {
  const std::vector<int32_t> source_ids = vocabularies.source->encode(source);
  const std::vector<int32_t> target_ids = vocabularies.target->encode(target);
  const std::string normal_source = text::normalize(source);
  const std::string normal_target = text::normalize(target);
  Examined pair;
  pair.pieces = {std::ssize(source_ids) - 1, std::ssize(target_ids) - 1};
  pair.source_hash = std::hash<std::string>()(normal_source);
  pair.pair_hash = std::hash<std::string>()(normal_source + '\n' + normal_target);

  const auto note = [&](Finding finding, bool found) {
    if (found) pair.findings.push_back(finding);
  };
  const PairFate fate = fate_of(vocabularies.prefixed(source_ids), target_ids, max_length);
  note(Finding::empty_side, fate == PairFate::empty_side);
  if (fate == PairFate::empty_side) return pair;
  note(Finding::too_long, fate == PairFate::too_long);
  note(Finding::source_lost,
       note_loss(*vocabularies.source, source_ids, normal_source, pair.lost_words));
  note(Finding::target_lost,
       note_loss(*vocabularies.target, target_ids, normal_target, pair.lost_words));
  note(Finding::garbled, is_garbled(source) || is_garbled(target));
  note(Finding::no_letters,
       !text::has_letter_or_digit(source) || !text::has_letter_or_digit(target));
  note(Finding::copied, normal_source == normal_target);
  note(Finding::odd_space, text::has_odd_space(source) || text::has_odd_space(target));
  return pair;
}

/// The median of the target's pieces over the source's.
double usual_ratio(const TrainingText& train, const Vocabularies& vocabularies) {
  const int64_t stride = 1 + (train.size / 10'000);
  std::vector<double> ratios;
  int64_t seen = 0;
  train.for_each([&](std::string_view source, std::string_view target) {
    if (seen++ % stride != 0 || text::is_blank(source) || text::is_blank(target)) return;
    ratios.push_back(
        static_cast<double>(vocabularies.target->encode(target).size() - 1) /
        static_cast<double>(std::max<size_t>(vocabularies.source->encode(source).size(), 2) - 1));
  });
  std::ranges::sort(ratios);
  return ratios.empty() ? 1 : ratios[ratios.size() / 2];
}

bool is_uneven(const std::array<int64_t, 2>& pieces, double usual) {
  const auto [shorter, longer] =
      std::minmax({usual * static_cast<double>(pieces[0]), static_cast<double>(pieces[1])});
  return std::ranges::max(pieces) >= 10 && longer > 3 * shorter;
}

struct Seen {
  std::unordered_set<size_t> sources;
  std::unordered_set<size_t> pairs;
};

/// Compares with `training`, and fills `own`.
PartInspection inspect_part(const std::string& name, const TrainingText& text,
                            const Vocabularies& vocabularies, const InspectionOptions& options,
                            double ratio, const Seen& training, Seen& own) {
  constexpr size_t most_lost_words = 100'000;
  PartInspection part{.part = name, .file = text.name, .pairs = text.size};
  const auto work = [&](const std::string& source, const std::string& target) {
    return examine(source, target, vocabularies, options.max_length);
  };
  const auto take = [&](int64_t line, const Examined& pair) {
    const auto note = [&](Finding finding) {
      FoundLines& lines = part.findings[finding];
      ++lines.count;
      if (lines.first.size() < options.lines_listed) lines.first.push_back(line);
    };
    std::ranges::for_each(pair.findings, note);
    for (const size_t side : {0, 1}) part.pieces[side].add(pair.pieces[side]);
    for (const std::string& word : pair.lost_words) {
      if (part.lost_words.size() < most_lost_words || part.lost_words.contains(word)) {
        ++part.lost_words[word];
      }
    }
    if (std::ranges::min(pair.pieces) == 0) return;
    if (is_uneven(pair.pieces, ratio)) note(Finding::uneven);
    own.sources.insert(pair.source_hash);
    if (!own.pairs.insert(pair.pair_hash).second) note(Finding::repeated);
    if (training.pairs.contains(pair.pair_hash)) {
      note(Finding::pair_in_training);
    } else if (training.sources.contains(pair.source_hash)) {
      note(Finding::source_in_training);
    }
  };
  map_pairs(text, "inspecting " + name, options.threads, work, take);
  return part;
}

}  // namespace

int64_t Lengths::percentile(int percent) const {
  int64_t total = 0;
  for (const auto& [length, count] : counts_) total += count;
  int64_t covered = 0;
  for (const auto& [length, count] : counts_) {
    covered += count;
    if (covered * 100 >= total * percent) return length;
  }
  return 0;
}

std::vector<PartInspection> inspect_data(const DataSettings& data, const TrainingText& train,
                                         const Vocabularies& vocabularies,
                                         const InspectionOptions& options) {
  // The small parts are read first, so that a fault in one does not wait for the large one.
  std::vector<std::pair<std::string, TrainingText>> texts{
      {"train", train}, {"dev", as_training_text(load_dev(data))}};
  for (const std::string& name : data.test_sets) {
    texts.emplace_back(name, as_training_text(load_test(data, name)));
  }
  const double ratio = usual_ratio(train, vocabularies);
  Seen training;
  std::vector<PartInspection> parts;
  parts.reserve(texts.size());
  for (const auto& [name, text] : texts) {
    Seen own;
    parts.push_back(inspect_part(name, text, vocabularies, options, ratio, training, own));
    if (parts.size() == 1) training = std::move(own);
  }
  return parts;
}

}  // namespace attnlab::corpus
