#pragma once

#include <attnlab/config/section.h>
#include <attnlab/corpus/training_text.h>
#include <attnlab/corpus/vocabulary.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

namespace attnlab::corpus {

enum class VocabularyType : uint8_t { bpe, unigram, word, character };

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
  Location location;

  /// The settings of the target's vocabulary alone.
  VocabularySettings of_target() const;
};

/// Touches no files.
VocabularySettings read_vocabulary_settings(config::Section vocab);

/// Learns the vocabularies, or loads the user's own. The result depends only on the arguments.
Vocabularies learn_vocabularies(const VocabularySettings& settings, const TrainingText& train);

/// The same, but kept in the cache, so that runs that share a vocabulary learn it once.
Vocabularies cached_vocabularies(const VocabularySettings& settings, const TrainingText& train);

}  // namespace attnlab::corpus
