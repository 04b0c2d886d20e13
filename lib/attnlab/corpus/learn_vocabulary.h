#pragma once

#include <attnlab/config/section.h>
#include <attnlab/corpus/training_text.h>
#include <attnlab/corpus/vocabulary.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace attnlab::corpus {

enum class VocabularyType : uint8_t { bpe, unigram, word, character };

/// What to do where a vocabulary that was made from other text cannot spell the training text.
enum class MissingPieces : uint8_t { add, refuse, ignore };

/// The `vocab` section.
struct VocabularySettings {
  VocabularyType type = VocabularyType::bpe;
  int64_t size = 8000;  ///< At most, and for each side unless joint: a small corpus gives fewer.
  std::optional<int64_t> target_size;  ///< Where the target's differs from `size`.
  std::optional<VocabularyType> target_type;
  bool tags = false;  ///< Whether each "<TAG>" of the training text is one piece.
  bool decompose = false;
  bool joint = true;  ///< Also set to match `models`.
  /// The user's own SentencePiece models, in place of learning: one for both sides, or two.
  std::vector<std::filesystem::path> models;
  MissingPieces missing = MissingPieces::ignore;
  Location location;

  /// The settings of the target's vocabulary alone.
  VocabularySettings of_target() const;
};

/// Touches no files.
VocabularySettings read_vocabulary_settings(config::Section vocab);

/// The one key that depends on whether the run starts from another.
void read_missing_pieces(config::Section vocab, bool fine_tunes, VocabularySettings& settings);

/// Learns the vocabularies, or loads the user's own. The result depends only on the arguments.
Vocabularies learn_vocabularies(const VocabularySettings& settings, const TrainingText& train);

/// The same, but kept in the cache, so that runs that share a vocabulary learn it once.
Vocabularies cached_vocabularies(const VocabularySettings& settings, const TrainingText& train);

/// What `make` gives, or gave before. `key` spells out all that the result depends on.
Vocabularies vocabularies_in_cache(const std::string& key,
                                   const std::function<Vocabularies()>& make);

}  // namespace attnlab::corpus
