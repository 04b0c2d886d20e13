#pragma once

#include <attnlab/corpus/training_text.h>

#include <cstddef>
#include <vector>

namespace attnlab::corpus {

/// The sentences of `set`, from 0, that `train` has too: the source with one of its references,
/// whatever their spaces and normal forms. For a large corpus the answer is cached.
std::vector<size_t> lines_seen_in(const TrainingText& train, const ParallelText& set);

}  // namespace attnlab::corpus
