#pragma once

#include <attnlab/corpus/encoded_corpus.h>
#include <attnlab/train/settings.h>

#include <cstdint>

namespace attnlab {

/// Warns of settings that a run is too short for, and of a rate that looks mistaken. Length depends
/// on the data's size, so reading the config cannot refuse them.
void warn_of_idle_settings(const TrainSettings& settings, int64_t total_updates,
                           const corpus::EncodedCorpus& corpus);

}  // namespace attnlab
