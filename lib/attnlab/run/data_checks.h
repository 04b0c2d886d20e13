#pragma once

#include <attnlab/corpus/training_pairs.h>
#include <attnlab/run/inputs.h>

// What a run refuses in its data, rather than give a score that means something else.
namespace attnlab {

/// Throws InputError if most of a set's sources are mostly unknown. Here and below, `vocabularies`
/// are `as_model_reads` them.
void require_known(const RunConfig& config, const corpus::Vocabularies& vocabularies,
                   const corpus::ParallelText& set);

/// Throws InputError if dev or training has most of the pairs of one of the user's own test sets,
/// unless that says that it is `seen`.
void require_unseen(const RunConfig& config, const RunTexts& texts, const std::string& set);

/// The pairs to train on. Under `evaluate.check_sets` it throws InputError if a line of a set is
/// too long to read, and as `require_known`, `require_unseen` and `require_suited` do. If the run
/// `begins`, it also throws if over a hundredth of the pairs are past a length that the user has
/// not set.
corpus::TrainingPairs checked_pairs(const RunConfig& config,
                                    const corpus::Vocabularies& vocabularies, const RunTexts& texts,
                                    bool begins, int threads);

}  // namespace attnlab
