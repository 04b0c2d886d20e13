#pragma once

#include <attnlab/run/building.h>
#include <attnlab/study/study_file.h>

namespace attnlab {

class InputReader;

/// The vocabularies that a system will have on a data set. It learns them if the cache lacks them.
corpus::Vocabularies real_vocabularies(const StudyFile& study, const StudySystem& system,
                                       size_t dataset, InputReader& reader);

/// For each system with `match_parameters` and a baseline, finds on each data set the value that
/// brings it nearest to its baseline's size, under their real vocabularies.
void match_sizes(StudyFile& study, InputReader& reader);

}  // namespace attnlab
