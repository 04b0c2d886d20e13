#pragma once

#include <attnlab/base/error.h>
#include <attnlab/corpus/training_text.h>
#include <attnlab/corpus/vocabulary.h>

// A vocabulary that was made from other text than the training text.
namespace attnlab::corpus {

/// Appends a piece for each character of `train` that would be unknown, and for each in a target
/// that the model's normaliser would change. A vocabulary of whole words gets the most frequent
/// words that it lacks, until it covers as much of `train` as it did of its own text. Where nothing
/// is missing, the bytes stay the same. The result is cached, and the log lists what was added.
Vocabularies add_missing_pieces(const Vocabularies& vocabularies, const TrainingText& train);

/// Throws InputError at `where` if no output could hold over 1% of the targets' characters; or over
/// half, under a vocabulary of whole words.
void require_spellable_targets(const Vocabulary& target, const TrainingText& train,
                               const Location& where);

}  // namespace attnlab::corpus
