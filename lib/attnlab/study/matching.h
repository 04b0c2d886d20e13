#pragma once

#include <attnlab/corpus/vocabulary.h>
#include <attnlab/study/stored_recipes.h>
#include <attnlab/study/study_file.h>

namespace attnlab {

/// The vocabularies that a system will have on a data set. It learns them if the cache lacks them.
corpus::Vocabularies real_vocabularies(const StudyFile& study, const StudySystem& system,
                                       size_t dataset, InputReader& reader,
                                       const StoredRecipes& stored = {});

/// For each system with `match_parameters` and a baseline, finds on each data set the value that
/// brings it nearest to its baseline's size, under their real vocabularies. A system that is left
/// far from that size, or that tuning would move from it, gets a `mismatch`.
void match_sizes(StudyFile& study, InputReader& reader, const StoredRecipes& stored = {});

}  // namespace attnlab
